// Package templates embeds the built-in modules, and the fragments of SQL that
// differ between databases.
package templates

import "embed"

// Files holds <module>.yaml and fragments/<dialect>.sql.
//
//go:embed *.yaml fragments/*.sql
var Files embed.FS
