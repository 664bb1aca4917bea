source: erp.CUSTOMERS
target: dw.CUSTOMERS
filter: "ID < :SEQ_NEXTVAL"
