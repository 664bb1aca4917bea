package render

import "km/km"

// Sample renders templates for the mapping of the reference, which tells a
// converter what the helpers take. It is not safe for concurrent use.
type Sample struct{ builder *builder }

// NewSample returns a Sample.
func NewSample() (*Sample, error) {
	project, err := km.LoadFS(sampleProject(), "", km.Options{})
	if err != nil {
		return nil, err
	}
	mappings, err := project.Mappings()
	if err != nil {
		return nil, err
	}
	// No other mapping is rendered, so the builder can go on using its engine.
	b := New(project, Options{}).build(mappings[0], nil, (*builder).run)
	return &Sample{b}, b.problems.Err()
}

// Render renders a template as a step of that kind of module, with that for_each, would.
func (s *Sample) Render(kind km.ModuleKind, forEach, template string) (string, error) {
	b := s.builder
	switch b.engine.frame = (frame{builder: b, module: b.ikm}); kind {
	case km.LKM:
		b.engine.module, b.engine.loading = b.lkm, b.sets[0]
	case km.CKM:
		if b.engine.module = b.ckm; forEach != "" {
			b.engine.rule = b.rules(forEach, false)[0]
		}
	}
	return b.engine.render(km.Text{Value: template, Pos: km.Pos{File: "sample", Line: 1}}, nil)
}
