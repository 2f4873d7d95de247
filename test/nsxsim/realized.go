package nsxsim

import "net/http"

type realizedEntity struct {
	ResourceType string      `json:"resource_type"`
	ID           string      `json:"id"`
	EntityType   string      `json:"entity_type"`
	State        string      `json:"state"`
	IntentPaths  []string    `json:"intent_paths"`
	Alarms       []alarm     `json:"alarms"`
	Attributes   []attribute `json:"extended_attributes,omitempty"`
}

type alarm struct {
	ResourceType    string   `json:"resource_type"`
	Message         string   `json:"message"`
	SourceReference string   `json:"source_reference"`
	Details         *refusal `json:"error_details"`
}

type attribute struct {
	DataType   string   `json:"data_type"`
	Key        string   `json:"key"`
	Multivalue bool     `json:"multivalue"`
	Values     []string `json:"values"`
}

func (s *Sim) realizedState(path string) reply {
	defer s.lock()()
	if path == "" {
		return invalid("The parameter intent_path is required.").reply()
	}
	if refused := s.barred(path, barAccess); refused != nil {
		return refused.reply()
	}
	r := s.store.live[path]
	if r == nil {
		return notFound(path).reply()
	}
	entity := realizedEntity{
		ResourceType: "GenericPolicyRealizedResource", ID: r.id, EntityType: "Realized" + r.kind.name,
		State: s.viewpoint().state(r), IntentPaths: []string{path}, Alarms: []alarm{},
	}
	switch {
	case entity.State == Failed:
		failure := r.lease.failure
		entity.Alarms = []alarm{{ResourceType: "PolicyAlarmResource", Message: failure.Message, SourceReference: path, Details: failure}}
	case entity.State == Realized && r.lease != nil:
		entity.Attributes = []attribute{{DataType: "STRING", Key: "allocation_ip", Values: []string{r.lease.address.String()}}}
	}
	return jsonReply(http.StatusOK, document{"results": encode([]realizedEntity{entity}), "result_count": number(1)})
}
