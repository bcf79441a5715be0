// Package labs is the content of the workshop, one file a lab. The format is
// described on lab.Lab.
package labs

import "embed"

// Files holds the labs, each named NUMBER-NAME.yaml.
//
//go:embed *.yaml
var Files embed.FS
