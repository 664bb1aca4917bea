---
source: ERP.люди
target: dw.ЛЮДИ
ikm: tabs
columns:
  größe: GRÖßE * 2
options:
  flow_control: no
