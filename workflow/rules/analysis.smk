rule note_runs:
    """A digest of the finished runs, by which the next call tells whether any has changed."""
    input:
        lambda _: sweep.untrained,
        sweep.stamp,
    output:
        sweep.noted_runs,
    log:
        f"{sweep.logs}/note_runs.log",
    localrule: True
    conda:
        "environment.yml"
    params:
        note=sweep.note_runs,
    shell:
        "{params.note} >{output:q} 2>{log:q}"


rule collect:
    """The planned runs' records and evaluations, checked, as tidy tables."""
    input:
        rules.note_runs.output,
        sweep.stamp,
    output:
        f"{sweep.tables}/{steps.COLLECTION}",
    log:
        f"{sweep.logs}/collect.log",
    localrule: True
    conda:
        "environment.yml"
    params:
        step=sweep.step("collect"),
    shell:
        "{params.step} >{log:q} 2>&1"


# Means over seeds, with their 95% intervals.
use rule collect as scores with:
    input:
        rules.collect.output,
        sweep.stamp,
    output:
        f"{sweep.tables}/{steps.SCORES}",
    log:
        f"{sweep.logs}/scores.log",
    localrule: True
    params:
        step=sweep.step("scores"),
