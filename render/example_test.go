package render_test

import (
	"fmt"
	"log"

	"km/km"
	"km/render"
)

// Rendering needs the project's files and nothing else.
func Example() {
	project, err := km.Load("../testdata/example", km.Options{})
	if err != nil {
		log.Fatal(err)
	}
	mappings, err := project.Mappings()
	if err != nil {
		log.Fatal(err)
	}
	plans, err := render.New(project, render.Options{}).Plans(mappings...)
	if err != nil {
		log.Fatal(err)
	}
	for _, step := range plans[0].Steps {
		if step.Module == "with-deletes" {
			fmt.Println(step.Phase, step.Name)
		}
	}
	// Output:
	// prepare Insert deleted rows
	// apply Synchronize deletions
}
