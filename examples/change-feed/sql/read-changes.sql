-- What a downstream system asks for: the changes of one day, here the latest that has any.
with wanted (day) as (select date(max(changed_at)) from products)
select change_flag, code, name, price
from products, wanted
where changed_at >= day and changed_at < date(day, '+1 day')
order by code;
