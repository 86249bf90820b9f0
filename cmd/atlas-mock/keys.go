package main

import (
	"fmt"
	"slices"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/atlasgo/atlas-go/mockserver"
)

func keysCommand() *cobra.Command {
	var path string
	var keys *mockserver.Keys
	cmd := &cobra.Command{
		Use:   "keys",
		Short: "Manage the keys of the tiered profile",
		Long:  "Manage the keys of the tiered profile. A server that was given the same file sees changes at once.",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) (err error) {
			if missing(path) && (cmd.Name() == "list" || cmd.Name() == "revoke") {
				cmd.PrintErrf("The key file %s does not exist.\n", path)
			}
			keys, err = mockserver.OpenKeys(path)
			return err
		},
	}
	cmd.PersistentFlags().StringVar(&path, "keys", "atlas-keys.json", "the key `FILE`")
	cmd.AddCommand(&cobra.Command{
		Use:   "issue TIER",
		Short: "Print a new key for a tier, such as partner or internal",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			secret, key, err := keys.Issue(args[0])
			if err != nil {
				return err
			}
			cmd.PrintErrf("Issued %s for the %s tier. Only its hash is kept, so it is shown just once.\n", key.ID,
				key.Tier)
			if !slices.Contains([]string{mockserver.Public, mockserver.Partner, mockserver.Internal}, key.Tier) {
				cmd.PrintErrln("That is not a default tier, so the server will need --tier to define it.")
			}
			_, err = fmt.Fprintln(cmd.OutOrStdout(), secret)
			return err
		},
	}, &cobra.Command{
		Use:   "revoke ID",
		Short: "End a key",
		Args:  cobra.ExactArgs(1),
		RunE:  func(_ *cobra.Command, args []string) error { return keys.Revoke(args[0]) },
	}, &cobra.Command{
		Use:   "list",
		Short: "List the keys",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			all, err := keys.List()
			if err != nil {
				return err
			}
			table := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
			fmt.Fprintln(table, "ID\tTIER\tISSUED\tREVOKED")
			for _, key := range all {
				revoked := "-"
				if !key.Revoked.IsZero() {
					revoked = key.Revoked.Format(time.RFC3339)
				}
				fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", key.ID, key.Tier, key.Issued.Format(time.RFC3339), revoked)
			}
			return table.Flush()
		},
	})
	return cmd
}
