package plans

import (
	"embed"

	"github.com/fmmplan/fmm/costmodel"
)

//go:embed *.yaml
var files embed.FS

// Platform reads the example of the given name, such as "averell-2gpu".
func Platform(name string) (*costmodel.Platform, error) {
	text, err := files.ReadFile(name + ".yaml")
	if err != nil {
		return nil, err
	}
	return costmodel.Parse(text)
}
