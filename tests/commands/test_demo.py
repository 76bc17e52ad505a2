import re

import motifdask


def test_the_demo_finds_its_planted_motif_and_says_that_it_is_simulated(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("MOTIFDASK_DATA", raising=False)
    code, out, _ = cli("demo")
    assert code == 0
    assert out.startswith("Simulated data")

    folder = tmp_path / "demo-run"
    headers = re.findall(">.*", (folder / "peaks/simulated_peaks.fa").read_text())
    assert len(headers) == 600
    assert all("simulated peak" in header for header in headers)
    assert sum("no site" in header for header in headers) == 120
    for page in ("index.html", "discover/report.html", "compare/report.html"):
        assert "Simulated data" in (folder / page).read_text()
    links = re.findall(r'href="([^#"]+)"', (folder / "index.html").read_text())
    assert len(links) == 10
    assert [link for link in links if not (folder / link).is_file()] == []

    study = motifdask.open_study(folder)
    assert study.table("motifs", "discover")["match_name"].tolist() == ["CTCF"]
    assert study.table("activity").query("independent")["family"].iloc[0] == "CTCF"
    assert study.run("affinity").details["best_model"]
    assert list((folder / "export/logos").glob("CTCF*.svg"))

    site = int(re.search(r"at (\d+)", (folder / "enhancer/simulated_peaks.fa").read_text())[1])
    effects = study.run("variants").table("variants").merge(study.table("effects"))
    assert site < effects.nsmallest(1, "delta")["pos"].item() <= site + 15
    assert set(study.table("cv")["model"]) == {"wm", "fe", "fe_mle", "fe_pairs"}
