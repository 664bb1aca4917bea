select c.name, c.city, c.is_current, sum(f.amount) as sales
from fact_sales f join dim_customer c on c.customer_key = f.customer_key
group by c.customer_key
order by c.name, c.valid_from;
