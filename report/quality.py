"""What is loaded, what was set aside, and what was checked."""

import altair as alt

from knockon.report.parts import BLUE, Figure, Panel, Section, Table, Warehouse, chart

_DAYS = "select data, day, row_count from {} where day is not null"
_FILES = """
    select kind, count(*) as files, sum(rows_read) as rows_read, sum(rows_loaded) as loaded,
        sum(rows_duplicate) as duplicate, sum(rows_rejected) as rejected, max(loaded_at_utc) as last_load_utc
    from ops.files
    group by kind
    order by kind
"""
_REJECTED = r"""
    select count(*) as rows, parse_filename(path) as file, min(line) as first_line, arg_min(reason, line) as reason
    from ops.rejected_rows
    group by path, regexp_replace(reason, '''.*''|\d+', '', 'g')
    order by rows desc, path, first_line
    limit 20
"""
_CHECKS = """
    select table_name, count(*) as checks, count(*) filter (success) as passed, max(rows_checked) as rows_checked,
        checked_at_utc
    from ops.validations
    group by table_name, checked_at_utc
    qualify checked_at_utc = max(checked_at_utc) over (partition by table_name)
    order by table_name
"""
_FAILURES = """
    select job, subject, started_at_utc, split_part(summary, chr(10), 1) as cause
    from results.runs
    qualify status = 'failed' and started_at_utc = max(started_at_utc) over (partition by job, subject, variant)
"""


def quality_section(warehouse: Warehouse, is_simulated: bool, coverage_relation: str) -> Section:
    days, files, checks, failures = map(warehouse.rows, (_DAYS.format(coverage_relation), _FILES, _CHECKS, _FAILURES))
    coverage = (
        chart()
        .transform_joinaggregate(most="max(row_count)", groupby=["data"])
        .transform_calculate(share="100 * datum.row_count / datum.most", end="toDate(datum.day) + 86400000")
        .mark_rect(height=22, minBandSize=1, stroke=None)
        .encode(
            alt.X("day:T", title="Date", scale=alt.Scale(type="utc")),
            alt.X2("end:T"),
            alt.Y("data:N", title=None),
            alt.Color(
                "share:Q",
                scale=alt.Scale(range=["#dbe7f3", BLUE], domain=[0, 100]),
                legend=alt.Legend(title="Rows a day (% of the fullest)"),
            ),
            tooltip=[
                "data:N",
                alt.Tooltip("day:T", timeUnit="utcyearmonthdate", title="Date"),
                alt.Tooltip("row_count:Q", format=","),
            ],
        )
    )
    height = 90 + 34 * len({row["data"] for row in days.values})
    parts: list[Figure | Table] = [
        Table(
            "Jobs whose newest run failed", "Whatever this page shows of them is from their last good run.", failures
        ),
        Figure("Coverage", "A blank is a day without data.", days, coverage, height, True),
        Table("Files", "Every row that is read is loaded, a duplicate or rejected.", files),
        Table("Rejected rows", "The most frequent reasons. ops.rejected_rows has each row.", warehouse.rows(_REJECTED)),
        Table("Validation", "Each table's newest checks, on the rows that were then rebuilt.", checks),
    ]
    read, rejected = (sum(row[name] for row in files.values) for name in ("rows_read", "rejected"))
    passed, made = (sum(row[name] for row in checks.values) for name in ("passed", "checks"))
    findings = [
        f"Of {read:,} rows read, {rejected:,} were rejected. {passed} of {made} checks on the tables passed."
    ] * bool(read)
    findings += [f"The newest run of {row['job']} {row['subject']} failed: {row['cause']}" for row in failures.values]
    panel = Panel("", parts, findings, has_simulated_data=is_simulated)
    return Section("Data", "The data behind this page", [panel] * bool(panel.parts), "load")
