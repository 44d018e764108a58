"""Renew all that is computed from the survey's table: `python -m docs.survey`."""

from docs.survey import figures
from docs.survey.tables import PAGES, ROOT, SURVEY, filled, published_report
from emix.files import write_json
from emix.results.manifest import ANSWERS_NAME
from emix.results.table import to_csv
from emix.study.publication import VERDICTS_NAME

report = published_report()
(SURVEY / VERDICTS_NAME).write_text(to_csv(report.results.verdicts()), encoding="utf-8")
write_json(SURVEY / ANSWERS_NAME, [answer.record() for answer in report.answers])
for page in PAGES:
    page.write_text(filled(page.read_text(encoding="utf-8"), report), encoding="utf-8")
for name, figure in figures.by_name(report):
    figure.savefig(ROOT / "docs" / "figures" / f"{name}.png", dpi=130, metadata={"Software": None})
