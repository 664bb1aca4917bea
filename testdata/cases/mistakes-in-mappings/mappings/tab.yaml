source: erp.CUSTOMERS
target: dw.CUSTOMERS
columns:
	NAME: NAME
