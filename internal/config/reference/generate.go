//go:build ignore

// Generate writes the files of [reference.Files], for the built-in formats.
package main

import (
	"log"
	"os"
	"path/filepath"

	_ "github.com/streamserde/streamserde/cli" // registers the formats
	"github.com/streamserde/streamserde/internal/config/reference"
)

func main() {
	for path, contents := range reference.Files() {
		if err := os.WriteFile(filepath.Join("../../..", path), contents, 0o644); err != nil {
			log.Fatal(err)
		}
	}
}
