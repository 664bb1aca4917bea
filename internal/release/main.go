// Release builds km's static archives and their checksums. Run it at the top of the checkout:
//
//	go run ./internal/release [FLAG…] VERSION
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"strings"
)

func main() {
	log.SetFlags(0)
	log.SetPrefix("release: ")
	flags := flag.NewFlagSet("release", flag.ExitOnError)
	list := flags.String("platforms", allPlatforms, "build for this `list` of OS/ARCH")
	out := flags.String("out", "dist", "write into this `folder`")
	flags.Usage = func() {
		fmt.Fprintln(flags.Output(), "usage: go run ./internal/release [FLAG…] VERSION")
		flags.PrintDefaults()
	}
	if flags.Parse(os.Args[1:]) != nil || flags.NArg() != 1 {
		flags.Usage()
		os.Exit(2)
	}
	platforms, err := parsePlatforms(*list)
	if err != nil {
		log.Fatal(err)
	}
	r := release{version: flags.Arg(0), checkout: os.DirFS("."), out: *out, compile: goBuild}
	written, err := r.build(platforms)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(strings.Join(written, "\n"))
}
