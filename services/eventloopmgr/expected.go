package eventloopmgr

// ExpectedEvents is how many events the started loop will process at most, or -1 if its source
// cannot tell. athrun submit divides them into shards.
func (s *service) ExpectedEvents() int64 { return s.expected }
