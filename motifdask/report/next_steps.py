"""What a reader of ``discover``'s report may want next, each with its command."""

from markupsafe import Markup

from motifdask.report.page import Section, table
from motifdask.runs.run import Run


def next_steps(run: Run) -> Section:
    steps = {}
    if "shuffles" in run.details.get("controls", {}).values():
        steps["Test against real DNA, which finds weak motifs and gives a classifier"] = (
            "motifdask discover SEQUENCES CONTROLS -o NEW_RUN"
        )
    steps["Get the logos, figures, sites and which sequences have each motif"] = (
        "motifdask export RUN -o FOLDER"
    )
    if len(run.table("motifs", columns=["motif_id"])):
        steps["Find these motifs in other sequences"] = "motifdask scan RUN SEQUENCES -o HITS"
        steps["See which variants make or break their sites"] = (
            "motifdask variants RUN VARIANTS.vcf --genome GENOME -o EFFECTS"
        )
    if any(run.details["auroc"].values()):
        steps["Score other sequences"] = "motifdask predict RUN SEQUENCES -o SCORES"
        steps["Fit a more accurate model"] = "motifdask train SEQUENCES CONTROLS -o MODEL"
    rows = [{"to": to, "run": Markup("<code>{}</code>").format(line)} for to, line in steps.items()]
    advice = (
        "A motif names a family. To choose among its factors, see which are expressed in your "
        "cells. Below, RUN is the folder of this report."
    )
    return Section("What to do next", [advice, table(rows)])
