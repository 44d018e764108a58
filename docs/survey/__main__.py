"""Renew all that is computed from the survey's table: `python -m docs.survey`."""

from matplotlib.image import imsave

from docs.survey.figures import DPI, beta_sheet, leads_by_map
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
leads_by_map(report).savefig(ROOT / "docs" / "survey.png", dpi=DPI, metadata={"Software": None})
imsave(ROOT / "docs" / "beta.png", beta_sheet(report), metadata={"Software": None})
