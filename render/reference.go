package render

import (
	"fmt"
	"strings"
	"testing/fstest"

	"km/km"
)

// Reference describes everything that templates can use.
type Reference struct {
	Helpers   []Entry  `json:"helpers"`
	Tags      []Entry  `json:"tags"`
	Flags     []Entry  `json:"selectors"`
	PlanFacts []Entry  `json:"plan_facts"`
	Sprig     []string `json:"sprig"`
	// Sample is the mapping that the examples are rendered for.
	Sample string `json:"sample"`
}

// Entry is one helper, tag, selector flag or key of getPlan.
type Entry struct {
	Name    string `json:"name"`
	Usage   string `json:"usage,omitempty"`
	Doc     string `json:"doc"`
	Example string `json:"example"`
	Result  string `json:"result"`
}

const sampleMapping = `source: erp.CLIENTS
target: dw.CUSTOMERS
filter: REGION = 'EU'
scope: REGION = 'EU'
columns:
  NAME: {expr: upper(NAME), flags: [UD1]}
  LOADED_AT: {expr: ":KM_RUN_TIME", execute_on: target}
`

func sampleProject() fstest.MapFS {
	return fstest.MapFS{
		"km.yaml": {Data: []byte(`connections:
  erp: {url: "${ERP}", dialect: oracle, schema: ERP}
  dw: {url: "${DW}", dialect: oracle, schema: DW, work_schema: STAGE}`)},
		"mappings/customers.yaml": {Data: []byte(sampleMapping)},
		"models/erp/CLIENTS.yaml": {Data: []byte(`columns: {ID: NUMBER(9), NAME: VARCHAR2(40), REGION: CHAR(2)}`)},
		"models/dw/CUSTOMERS.yaml": {Data: []byte(`columns:
  ID: NUMBER(10) NOT NULL
  NAME: VARCHAR2(80) NOT NULL
  REGION: CHAR(2)
  LOADED_AT: DATE DEFAULT sysdate
  NOTE: CLOB
primary_key: [ID]
unique_keys: {CUSTOMERS_NAME_UK: [NAME]}
foreign_keys: {CUSTOMERS_REGION_FK: {columns: [REGION], references: REGIONS, parent_columns: [CODE]}}
checks: {CUSTOMERS_ID_CK: ID > 0}`)},
	}
}

// Describe returns the reference, with every example rendered for a sample mapping.
func Describe() (*Reference, error) {
	project, err := km.LoadFS(sampleProject(), "", km.Options{})
	if err != nil {
		return nil, err
	}
	mappings, err := project.Mappings()
	if err != nil {
		return nil, err
	}
	reference := &Reference{Sprig: SprigFunctions(), Sample: sampleMapping}
	b := New(project, Options{}).build(mappings[0], nil, func(b *builder) {
		b.run()
		for _, h := range b.engine.helpers() {
			reference.Helpers = append(reference.Helpers, b.describe(h))
		}
		for _, t := range tags() {
			h := helper{name: t.name, doc: t.doc, example: fmt.Sprintf(`getColList "[%s]" ", "`, t.name)}
			switch t.name {
			case "PK_COL_NAME":
				h.in, h.forEach, h.example = km.CKM, "foreign-key", `getFKColList "[PK_COL_NAME]" ", "`
			case "FIXED_VALUE", "RUN_TIME":
				h.example += ` "FIXED"`
			}
			reference.Tags = append(reference.Tags, b.describe(h))
		}
		for _, f := range flags() {
			reference.Flags = append(reference.Flags, b.describe(helper{name: f.name, doc: f.doc, example: fmt.Sprintf(`getTargetColList "[COL_NAME]" ", " %q`, f.name)}))
		}
		for _, f := range planFacts() {
			reference.PlanFacts = append(reference.PlanFacts, b.describe(helper{name: f.name, doc: f.doc, example: fmt.Sprintf(`getPlan %q`, f.name)}))
		}
	})
	return reference, b.problems.Err()
}

func (b *builder) describe(h helper) Entry {
	e := b.engine
	switch e.frame = (frame{builder: b, module: b.ikm}); h.in {
	case km.LKM:
		e.module, e.loading = b.lkm, b.sets[0]
	case km.CKM:
		e.module, e.rule = b.ckm, b.rules(h.forEach, false)[0]
	}
	example := "{{" + h.example + "}}"
	result := b.text(km.Text{Value: example, Pos: km.Pos{File: "the example of " + h.name, Line: 1}}, nil)
	return Entry{h.name, h.usage, h.doc, example, strings.Join(strings.Fields(result), " ")}
}
