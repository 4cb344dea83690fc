"""Markdown for a pull request or a job summary. Text from a chart stands only in code spans and code blocks."""

from helmidem.model.report import ReleaseReport, Report
from helmidem.reports import fix_words, passed_over, phrases
from helmidem.reports.formats import summary, tally
from helmidem.reports.formats.explored_page import CUT_NOTICE, gitops_parts, is_about_one_explored_chart
from helmidem.reports.formats.markdown_text import block, cell, code, fitting, size
from helmidem.reports.formats.templating import environment, overview
from helmidem.reports.formats.text import CHARTS_IN_FULL, ChartWriter
from helmidem.reports.next_command import next_command
from helmidem.support.wording import counted

COMMENT_BYTES = 65_000  # GitHub refuses a comment of more than 65,536 characters
_ROOM_FOR_THE_REST = 1000
_OPEN_NOTES = 5  # the others are folded


def render(report: Report, *, most_bytes: int = COMMENT_BYTES) -> str:
    templates = environment()
    templates.filters.update(code=code, cell=cell, block=block, fix_details=_fix_details)
    templates.globals.update(code=code, counted=counted)
    command = next_command(report)
    room = most_bytes - _ROOM_FOR_THE_REST - size(command)
    if is_about_one_explored_chart(report):
        pieces = gitops_parts(report, templates)
        kept = fitting(pieces, room)
        return "".join(kept) + (CUT_NOTICE if len(kept) < len(pieces) else "")
    listed = [release for release in tally.worst_first(report) if tally.state(release) in ("unchecked", "unstable")]
    charts = tally.by_chart(listed)
    remarks, open_notes = _remarks(report)
    shared = {"writer": ChartWriter(report, details=False), "next_command": command, "open_notes": open_notes}
    template = templates.get_template("report.md.j2")
    parts = vars(template.make_module({**overview(report), **shared, "open_charts": CHARTS_IN_FULL}))
    notes = fitting(map(parts["note"], remarks), room // 8)
    rows = fitting(map(parts["row"], listed), room // 4)
    pieces = [parts["section"](chart, index < CHARTS_IN_FULL) for index, chart in enumerate(charts)]
    sections = fitting(pieces, room - size("".join([*notes, *rows])))
    is_cut = (len(notes), len(rows), len(sections)) != (len(remarks), len(listed), len(charts))
    return str(parts["page"](rows, sections, notes, is_cut))


def _remarks(report: Report) -> tuple[list[str], int]:
    """What was not checked and the notes, the weightiest first, and how many of them are not folded."""
    unchecked = {remark.in_one_line: remark for remark in passed_over.remarks(report)}
    weighty = [words for words, remark in unchecked.items() if not remark.is_accepted]
    weighty += [*report.notes, *summary.notes_on_releases(report, details=False)]
    in_part = (release for release in report.releases if tally.state(release) == "partial")
    accepted = [f"{phrases.title(one.release)}: {one.error} (accepted: {one.error_accepted})" for one in in_part]
    everything = dict.fromkeys([*weighty, *unchecked, *accepted, *summary.notes_on_releases(report, details=True)])
    failing = sum(remark.fails for remark in unchecked.values())
    return list(everything), min(len(weighty), max(failing, _OPEN_NOTES))


def _fix_details(report: ReleaseReport) -> str:
    fixes = (part.fix for part in fix_words.parts_with_a_fix(report) if part.fix)
    return "\n".join(line for fix in fixes for line in fix_words.details_of(fix))
