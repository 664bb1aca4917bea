{{if eq (getInfo "SRC_TECHNO_NAME") "oracle"}}
select D as CALENDAR_DAY, to_char(D, 'YYYY-MM') as CALENDAR_MONTH
from (select date '2027-01-01' + level - 1 as D from dual connect by level <= 365)
{{else}}
with recursive DAYS (D) as (select '2027-01-01' union all select date(D, '+1 day') from DAYS where D < '2027-12-31')
select D as CALENDAR_DAY, substr(D, 1, 7) as CALENDAR_MONTH from DAYS
{{end}}
