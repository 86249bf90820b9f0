package api

type readiness struct{ availability }

func (c *Call) measureReadiness(pathQuestion) (*readiness, error) {
	if c.query.Has("measure") {
		return nil, notMocked("measure")
	}
	return nil, nil
}
