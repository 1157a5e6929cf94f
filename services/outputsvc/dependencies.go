package outputsvc

// Dependencies lists the paths that were given to DependOn. athrun submit sends those files with
// the shards.
func (s *service) Dependencies() []string { return s.needs }
