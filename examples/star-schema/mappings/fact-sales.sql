select 'web' as CHANNEL, ID as SALE_ID, CUSTOMER_ID, ORDERED_ON as SOLD_ON, QUANTITY * UNIT_PRICE as AMOUNT, CHANGED_AT
from {{table "shop.WEB_ORDERS"}}
union all
select 'till', ID, CUSTOMER_ID, PAID_ON, TOTAL, CHANGED_AT
from {{table "shop.RECEIPTS"}}
