name: warehouse
connections:
  erp: {url: "${ERP_URL}", dialect: oracle, schema: ERP}
  dw: {url: "${DW_URL}", dialect: oracle, schema: DW}
defaults: {create: true}
sequences:
  TICKET: {type: native, connection: dw, name: TICKET_S}
