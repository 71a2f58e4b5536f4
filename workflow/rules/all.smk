from aerial.experiment.plan import RUNS_FOLDER
from aerial.experiment.run_folder import LOG
from aerial.paper_figures import report_folder, steps
from aerial.workflow.sweep import FIDELITY, TRAINED, Sweep

sweep = Sweep.from_snakemake(workflow.configfiles, workflow.config_settings.config)


onstart:
    sweep.check_or_exit()


rule all:
    input:
        expand(f"{sweep.report}/{{file}}", file=report_folder.report_files()),
    localrule: True


include: "train.smk"
include: "analysis.smk"
include: "report.smk"
