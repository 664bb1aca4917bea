source: erp.CUSTOMERS
target: dw.CUSTOMERS
ikm: append
lkm: compare
