package main

import (
	"github.com/spf13/cobra"

	"github.com/faultshop/faultshop/internal/scenario"
)

func schemaCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "schema",
		Short: "Print the JSON Schema of a scenario, for your editor",
		Example: `  faultshop schema > scenario.schema.json
  # then begin a scenario with:  # yaml-language-server: $schema=scenario.schema.json`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return printJSON(cmd, scenario.Schema()) },
	}
}
