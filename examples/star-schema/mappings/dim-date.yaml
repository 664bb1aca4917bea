description: One row for each day of the year.
source: {connection: dw, query_file: dim-date.sql}
target: dw.DIM_DATE
key: [CALENDAR_DAY]
