package policy

// The keys that users write, and the fields that they set.

func (t *Throttle) settings() []setting {
	return []setting{
		boolean("enabled", &t.Enabled),
		count("maxRequests", &t.MaxRequests),
		duration("windowMs", &t.Window),
		choice("scope", &t.Scope, ScopeGlobal, ScopeProvider, ScopeRoute, ScopeTaskRoute),
	}
}

func (r *Retry) settings() []setting {
	return []setting{
		boolean("enabled", &r.Enabled),
		codes("codes", &r.Codes),
		choice("mode", &r.Mode, Unlimited, Bounded),
		count("maxRetries", &r.MaxRetries),
		boolean("respectRetryAfter", &r.RespectRetryAfter),
		delay("fallbackDelayMs", &r.FallbackDelay),
		delay("initialDelayMs", &r.InitialDelay),
		number("multiplier", "at least 1", func(n float64) bool { return n >= 1 }, &r.Multiplier),
		delay("maxLocalDelayMs", &r.MaxLocalDelay),
	}
}

func (a *Adaptive) settings() []setting {
	return []setting{
		boolean("enabled", &a.Enabled),
		choice("strategy", &a.Strategy, AIMD, Measured),
		count("initialRequests", &a.InitialRequests),
		count("minRequests", &a.MinRequests),
		count("maxRequests", &a.MaxRequests),
		duration("windowMs", &a.Window),
		ratio("safetyRatio", &a.SafetyRatio),
		ratio("decreaseRatio", &a.DecreaseRatio),
		count("increaseAfterWindows", &a.IncreaseAfterWindows),
		duration("stateTtlMs", &a.StateTTL),
	}
}

func (r *route) settings() []setting {
	return []setting{name("provider", &r.provider), name("model", &r.model)}
}

func (l *Limit) settings() []setting {
	return []setting{
		name("provider", &l.Provider),
		name("model", &l.Model),
		boolean("pooled", &l.Pooled),
		count("requests", &l.Requests),
		count("tokens", &l.Tokens),
		count("concurrent", &l.Concurrent),
		count("windowMs", &l.WindowMs),
		name("resetsDaily", &l.ResetsDaily),
		boolean("reserveMaxTokens", &l.ReserveMaxTokens),
	}
}
