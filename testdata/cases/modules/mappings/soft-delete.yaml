source: erp.CUSTOMERS
target: dw.STAMPED
ikm: soft-delete
