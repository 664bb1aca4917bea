source: erp.ORDERS
target: dw.ORDERS
lkm: dblink
ikm: sync
options: {DB_LINK: ERP_LINK}
