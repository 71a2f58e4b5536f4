from aerial.workflow import resources as requests


rule train:
    """One run. It resumes from its checkpoint, so a retry repeats no work.

    Without `exec`, SIGTERM would end the shell, and so the job, while the checkpoint is being written.
    """
    output:
        touch(TRAINED),
    log:
        f"{RUNS_FOLDER}/{{run}}/{LOG}",
    conda:
        "environment.yml"
    threads: 1
    resources:
        mem_mb=sweep.memory_mb,
        gpu_mem_mb=sweep.gpu_memory_mb,
        runtime=sweep.minutes,
    params:
        train=sweep.train,
        memory_mb=lambda wildcards, resources: requests.left_for_run_mb(resources.mem_mb),
    shell:
        "exec {params.train} --memory-mb {params.memory_mb} >{log:q} 2>&1"


rule train_all:
    """Every run, and no report."""
    input:
        lambda _: sweep.untrained,
    localrule: True
