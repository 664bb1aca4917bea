package km

import (
	"encoding/json"
	"reflect"

	"go.yaml.in/yaml/v3"

	"km/km/plan"
)

// JSONSchemas returns a JSON Schema for each kind of file: project, model,
// mapping, procedure, module and test. They come from the types that the loader fills.
func JSONSchemas() (map[string][]byte, error) {
	schemas := map[string][]byte{}
	for name, t := range map[string]reflect.Type{
		"project":   reflect.TypeFor[projectFile](),
		"model":     reflect.TypeFor[modelFile](),
		"mapping":   reflect.TypeFor[Mapping](),
		"procedure": reflect.TypeFor[Procedure](),
		"module":    reflect.TypeFor[Module](),
		"test":      reflect.TypeFor[Test](),
	} {
		root := schemaOf(t, nil)
		root.Schema, root.Title = "http://json-schema.org/draft-07/schema#", "km "+name
		text, err := json.MarshalIndent(root, "", "  ")
		if err != nil {
			return nil, err
		}
		schemas[name] = append(text, '\n')
	}
	return schemas, nil
}

type jsonSchema struct {
	Schema      string                 `json:"$schema,omitempty"`
	Title       string                 `json:"title,omitempty"`
	Description string                 `json:"description,omitempty"`
	Type        []string               `json:"type,omitempty"`
	Enum        []string               `json:"enum,omitempty"`
	AnyOf       []*jsonSchema          `json:"anyOf,omitempty"`
	Items       *jsonSchema            `json:"items,omitempty"`
	Properties  map[string]*jsonSchema `json:"properties,omitempty"`
	Patterns    map[string]*jsonSchema `json:"patternProperties,omitempty"`
	Others      *bool                  `json:"additionalProperties,omitempty"`
}

func schemaOf(t reflect.Type, allowed []string) *jsonSchema {
	switch {
	case t == reflect.TypeFor[*yaml.Node]():
		return schemaOf(reflect.TypeFor[Settings](), nil)
	case t == reflect.TypeFor[Text](), t == reflect.TypeFor[Scalar](), t == reflect.TypeFor[plan.Limit](), t == reflect.TypeFor[plan.Overlap](),
		t.Kind() == reflect.String:
		return &jsonSchema{Type: []string{"string", "number", "boolean"}, Enum: allowed}
	case t == reflect.TypeFor[Rows]():
		return &jsonSchema{Type: []string{"array", "string", "number"}, Items: &jsonSchema{Type: []string{"object"}}}
	case t.Implements(reflect.TypeFor[interface{ isMap() }]()):
		value, _ := t.Elem().FieldByName("Value")
		return &jsonSchema{Type: []string{"object", "null"}, Patterns: map[string]*jsonSchema{".": schemaOf(value.Type, nil)}}
	}
	switch t.Kind() {
	case reflect.Pointer:
		return schemaOf(t.Elem(), allowed)
	case reflect.Bool:
		return &jsonSchema{Type: []string{"boolean"}}
	case reflect.Int, reflect.Int64:
		return &jsonSchema{Type: []string{"integer"}}
	case reflect.Slice:
		item := schemaOf(t.Elem(), allowed)
		return &jsonSchema{AnyOf: []*jsonSchema{{Type: []string{"array", "null"}, Items: item}, item}}
	}
	object := &jsonSchema{Type: []string{"object"}, Properties: map[string]*jsonSchema{}, Others: new(false)}
	result := object
	for _, f := range fieldsOf(t) {
		object.Properties[f.key] = schemaOf(f.Type, f.allowed())
		object.Properties[f.key].Description = f.Tag.Get("doc")
		if f.short {
			result = &jsonSchema{AnyOf: []*jsonSchema{object, schemaOf(f.Type, nil)}}
		}
	}
	return result
}
