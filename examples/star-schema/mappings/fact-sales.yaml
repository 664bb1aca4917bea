description: Each order, tied to the version of its customer that was current when it first loaded.
sources:
  O: shop.orders
  C: {table: dw.dim_customer, on: C.customer_id = O.customer_id and C.is_current = 1}
target: dw.fact_sales
columns:
  order_id: O.id
  customer_key: {expr: C.customer_key, update: false}
  ordered_on: O.ordered_on
  amount: O.quantity * O.unit_price
