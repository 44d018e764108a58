"""Renew the manual's tables and figure from published/survey: `python -m docs.survey`."""

from docs.survey.figure import draw
from docs.survey.tables import PAGES, ROOT, filled, published_report

report = published_report()
for page in PAGES:
    page.write_text(filled(page.read_text(encoding="utf-8"), report), encoding="utf-8")
draw(report).savefig(ROOT / "docs" / "survey.png", dpi=130, metadata={"Software": None})
