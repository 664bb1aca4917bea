sources:
  O: erp.ORDERS
  C: {table: crm.customers, join: left, on: C.id = O.CUSTOMER_ID}
  L: {table: erp.LINES, on: L.ORDER_ID = O.ID}
target: dw.TOTALS
create: true
key: [CUSTOMER]
filter: O.STATE = 'paid' and C.country <> 'XX'
columns:
  CUSTOMER: C.name
  TOTAL: {expr: sum(L.AMOUNT), type: "NUMBER(12,2)"}
group_by: [C.name]
