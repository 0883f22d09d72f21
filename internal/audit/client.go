package audit

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"
)

const (
	requestTimeout = 30 * time.Second
	probeTimeout   = 4 * time.Second
)

// errRejected marks a record that no retry would get stored.
var errRejected = errors.New("the collector rejected the record")

// client speaks to the collector.
type client struct {
	endpoint, token string
	http            *http.Client
}

func endpointOf(address string) (string, error) {
	u, err := url.Parse(address)
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return "", errors.New("the audit URL must look like http://HOST:PORT or https://HOST:PORT")
	}
	u.Path = strings.TrimSuffix(strings.TrimRight(u.Path, "/"), "/audit") + "/audit"
	return u.String(), nil
}

func newClient(s Settings) (*client, error) {
	endpoint, err := endpointOf(s.URL)
	if err != nil {
		return nil, err
	}
	return &client{endpoint: endpoint, token: s.Token, http: &http.Client{
		Transport: &http.Transport{Proxy: http.ProxyFromEnvironment, IdleConnTimeout: time.Minute},
		Timeout:   requestTimeout,
		// A redirect could take the token elsewhere, or turn the POST into a GET whose 200 stored nothing.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}, nil
}

func (c *client) do(ctx context.Context, method string, body []byte) (status int, err error) {
	request, err := http.NewRequestWithContext(ctx, method, c.endpoint, bytes.NewReader(body))
	if err != nil {
		return 0, err
	}
	request.Header.Set("Authorization", "Bearer "+c.token)
	request.Header.Set("Content-Type", "application/json")
	request.Header["Idempotency-Key"] = nil // not sent, but lets net/http retry on a connection that had gone stale
	response, err := c.http.Do(request)
	if err != nil {
		return 0, err
	}
	defer response.Body.Close()
	_, _ = io.CopyN(io.Discard, response.Body, 64<<10) // only so that the connection can be used again
	return response.StatusCode, nil
}

// post returns nil once the collector has stored the record.
func (c *client) post(ctx context.Context, record []byte) error {
	status, err := c.do(ctx, http.MethodPost, record)
	switch {
	case err != nil || status == http.StatusOK:
		return err
	case status == http.StatusBadRequest || status == http.StatusRequestEntityTooLarge:
		return fmt.Errorf("%w with %d", errRejected, status)
	}
	return statusError(status)
}

func statusError(status int) error {
	if status == http.StatusUnauthorized {
		return errors.New("the collector refused the token (401)")
	}
	return fmt.Errorf("the collector answered %d %s", status, http.StatusText(status))
}

// Probe checks that the collector answers and accepts the token, without storing anything.
func Probe(ctx context.Context, s Settings) error {
	c, err := newClient(s)
	if err != nil {
		return err
	}
	defer c.http.CloseIdleConnections()
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	status, err := c.do(ctx, http.MethodGet, nil)
	if err != nil || status == http.StatusOK || status == http.StatusMethodNotAllowed {
		return err
	}
	return statusError(status)
}
