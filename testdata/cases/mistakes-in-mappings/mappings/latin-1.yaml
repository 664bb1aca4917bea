source: erp.CUSTOMERS
target: dw.CUSTOMERS
filter: CITY = 'Tromsø'
