connections:
  erp: {url: "${ERP_URL}", dialect: oracle, schema: ERP}
  crm: {url: "${CRM_URL}", dialect: postgres}
  dw: {url: "${DW_URL}", dialect: oracle, schema: DW}
