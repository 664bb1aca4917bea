description: A move adds a version of the customer; a corrected name does not.
source: shop.customers
target: dw.dim_customer
ikm: scd2
key: [customer_id]
columns:
  customer_key: ":CUSTOMER_KEY_NEXTVAL"
  customer_id: id
  name: {scd: overwrite}
  city: {scd: add_row}
  valid_from: {scd: start}
  valid_to: {scd: end}
  is_current: {scd: current}
