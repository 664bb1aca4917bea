package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

const allPlatforms = "linux/amd64,linux/arm64,darwin/amd64,darwin/arm64,windows/amd64,windows/arm64"

type platform struct{ os, arch string }

func parsePlatforms(list string) ([]platform, error) {
	var platforms []platform
	for name := range strings.SplitSeq(list, ",") {
		if !slices.Contains(strings.Split(allPlatforms, ","), name) {
			return nil, fmt.Errorf("platform %q is not one of %s", name, allPlatforms)
		}
		system, arch, _ := strings.Cut(name, "/")
		if p := (platform{system, arch}); !slices.Contains(platforms, p) {
			platforms = append(platforms, p)
		}
	}
	return platforms, nil
}

// packaging returns the name of the program, and the kind of archive that the platform's users expect.
func (p platform) packaging() (program string, archive format) {
	if p.os == "windows" {
		return "km.exe", format{".zip", writeZip}
	}
	return "km", format{".tar.gz", writeTarGz}
}

// goBuild returns a static km that holds no path of the machine that built it.
func goBuild(p platform, version string) ([]byte, error) {
	dir, err := os.MkdirTemp("", "km-release-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	program := filepath.Join(dir, "km")
	command := exec.Command("go", "build", "-trimpath", "-ldflags", "-s -w -X main.version="+version, "-o", program, "./cmd/km")
	command.Env = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+p.os, "GOARCH="+p.arch)
	if output, err := command.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("go build for %s/%s: %w\n%s", p.os, p.arch, err, output)
	}
	return os.ReadFile(program)
}
