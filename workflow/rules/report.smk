ITEMS = {
    item: expand(f"{sweep.report}/{{file}}", file=report_folder.item_files(item))
    for item in report_folder.ITEMS
}

# One target per table and figure: table1, table2, figure1 to figure6.
for item, files in ITEMS.items():

    rule:
        name:
            item
        input:
            rules.scores.output if item in report_folder.ITEMS_FROM_RUNS else [],
            sweep.stamp,
        output:
            files,
        log:
            f"{sweep.logs}/{item}.log",
        localrule: True
        conda:
            "environment.yml"
        params:
            step=sweep.step(item),
        shell:
            "{params.step} >{log:q} 2>&1"


rule page:
    """index.html, with a verdict on each of the paper's claims."""
    input:
        rules.collect.output,
        rules.scores.output,
        ITEMS.values(),
        sweep.stamp,
    output:
        expand(f"{sweep.report}/{{file}}", file=report_folder.PAGE_FILES),
    log:
        f"{sweep.logs}/page.log",
    localrule: True
    conda:
        "environment.yml"
    params:
        step=sweep.step("page"),
    shell:
        "{params.step} >{log:q} 2>&1"


rule fidelity:
    """The simulator beside measurements from the real game. No part of `all`."""
    input:
        sweep.stamp,
    output:
        multiext(f"{FIDELITY}/fidelity", ".csv", ".md", ".pdf", ".png"),
    log:
        f"{FIDELITY}/fidelity.log",
    localrule: True
    conda:
        "environment.yml"
    params:
        step=sweep.step("fidelity"),
    shell:
        "{params.step} >{log:q} 2>&1"
