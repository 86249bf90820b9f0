package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"net/url"
	"strings"

	"github.com/spf13/cobra"

	atlas "github.com/atlasgo/atlas-go"
)

func (a *app) getCommand() *cobra.Command {
	var (
		all  bool
		body string
	)
	cmd := &cobra.Command{
		Use:   "get PATH [NAME=VALUE...]",
		Short: "Call any route of the API",
		Long: `Call any route of the API, and write its answer as it came.

Each NAME=VALUE is escaped and added to the query. With --all, JSON pages come
one to a line, and CSV pages make one table. With --body it is a POST.`,
		Example: `  atlas get /measures/population
  atlas get /places 'q=Kingston upon Hull' limit=3
  atlas get /areas geography=ward --all | jq -r '.data[].code'
  atlas get '/data/population?geography=ward&format=csv' --all > population.csv
  atlas get /postcodes:batch geography=ward --body batch.json`,
		Args:              atLeast("PATH"),
		ValidArgsFunction: cobra.NoFileCompletions,
		PreRunE: func(cmd *cobra.Command, _ []string) error {
			if body == "" && cmd.Flags().Changed("body") {
				return errors.New("--body needs its FILE")
			}
			return nil
		},
		RunE: a.online(func(ctx context.Context, c *atlas.Client, args []string) error {
			query := url.Values{}
			for _, pair := range args[1:] {
				name, value, ok := strings.Cut(pair, "=")
				if !ok {
					return usagef("%q is not NAME=VALUE", pair)
				}
				query.Add(name, value)
			}
			if all {
				return a.getAll(ctx, c, args[0], query)
			}
			resp, err := a.request(ctx, c, args[0], query, body)
			if err != nil {
				return err
			}
			return a.showAnswer(resp)
		}),
	}
	cmd.Flags().BoolVar(&all, "all", false, "follow the pages to the end")
	cmd.Flags().StringVar(&body, "body", "", "POST this JSON or CSV `FILE`, or - for standard input")
	cmd.MarkFlagsMutuallyExclusive("all", "body")
	onlyOnce(cmd, "", "body")
	a.anyOutputFlag(cmd)
	return cmd
}

// request makes a GET or, given the name of a file, a POST.
func (a *app) request(
	ctx context.Context, c *atlas.Client, path string, query url.Values, bodyFile string,
) (*atlas.Response, error) {
	if bodyFile == "" {
		return c.Get(ctx, path, query, nil)
	}
	body, err := a.readBody(bodyFile)
	if err != nil {
		return nil, err
	}
	return c.Post(ctx, path, query, body, nil)
}

func (a *app) showAnswer(resp *atlas.Response) (err error) {
	if a.OutIsTerminal && resp.Data != nil {
		err = a.JSON(json.RawMessage(resp.Body))
	} else {
		_, err = a.Out.Write(resp.Body)
	}
	if err == nil && (resp.NextCursor != "" || strings.Contains(resp.Header.Get("Link"), `rel="next"`)) {
		a.Say("there are more pages; --all fetches them")
	}
	if d := resp.Deprecation; err == nil && d != nil {
		a.Say("this route is deprecated")
	}
	return err
}

func (a *app) getAll(ctx context.Context, c *atlas.Client, path string, query url.Values) error {
	var header []byte // of a CSV table
	for page, err := range c.Pages(ctx, path, query, atlas.ListOptions{}) {
		if err != nil {
			return err
		}
		body := page.Body
		switch {
		case strings.HasPrefix(page.Header.Get("Content-Type"), "text/csv"):
			body = bytes.TrimPrefix(body, header)
			if header == nil {
				header = body[:bytes.IndexByte(body, '\n')+1]
			}
		case page.Data != nil:
			var line bytes.Buffer
			_ = json.Compact(&line, body) // it is valid, as it has Data
			body = append(line.Bytes(), '\n')
		}
		if _, err := a.Out.Write(body); err != nil {
			return err
		}
	}
	return nil
}
