-- Synthetic runs, as release 0.1.0 stored them in PostgreSQL.
CREATE TABLE cache (
    name text NOT NULL,
    value text NOT NULL,
    expires_at bigint NOT NULL
);
CREATE TABLE events (
    run_id text NOT NULL,
    seq bigint NOT NULL,
    at bigint NOT NULL,
    elapsed bigint NOT NULL,
    event text NOT NULL,
    payload text
);
CREATE TABLE failures (
    run_id text NOT NULL,
    seq bigint NOT NULL,
    at bigint NOT NULL,
    tool text NOT NULL,
    status bigint,
    class text NOT NULL
);
CREATE TABLE holders (
    id text NOT NULL,
    alive_until bigint NOT NULL
);
CREATE TABLE holds (
    name text NOT NULL,
    arguments text NOT NULL,
    run_id text NOT NULL,
    at bigint NOT NULL
);
CREATE TABLE migrations (
    version bigint NOT NULL
);
CREATE TABLE pace (
    service text NOT NULL,
    next_at bigint NOT NULL
);
CREATE TABLE runs (
    id text NOT NULL,
    agent text NOT NULL,
    kind text NOT NULL,
    title text,
    started_at bigint NOT NULL,
    elapsed bigint NOT NULL,
    outcome text,
    label text,
    succeeded bigint NOT NULL,
    failed bigint NOT NULL,
    retries bigint NOT NULL,
    tokens bigint NOT NULL,
    cost_usd double precision,
    holder text,
    epoch bigint NOT NULL,
    takes bigint,
    cancelled_at bigint,
    request_key text,
    request_hash text,
    conversation text,
    turn bigint
);
INSERT INTO events VALUES ('01a2c26f-443a-7712-961c-64b284ec14c0', 1, 1798558402043, 0, '{"type":"started","format":1,"version":"0.1.0","agent":"invoices/tools","kind":"gateway"}', '{"title":"pay_invoice {\"invoice\":\"INV-1002\"}","config":null,"input":{"invoice":"INV-1002"}}');
INSERT INTO events VALUES ('01a2c26f-443a-7712-961c-64b284ec14c0', 2, 1798558402043, 0, '{"type":"step","node":"call"}', NULL);
INSERT INTO events VALUES ('01a2c26f-443a-7712-961c-64b284ec14c0', 3, 1798558402044, 1, '{"type":"call","call":0,"tool":"pay_invoice","effect":"write"}', '{"subject":"INV-1002","arguments":{"invoice":"INV-1002"},"request":"POST http://127.0.0.1:38743/payments {\"invoice\":\"INV-1002\"}"}');
INSERT INTO events VALUES ('01a2c26f-443a-7712-961c-64b284ec14c0', 4, 1798558402044, 1, '{"type":"attempt","call":0,"attempt":1}', NULL);
INSERT INTO events VALUES ('01a2c26f-443a-7712-961c-64b284ec14c0', 5, 1798558402320, 277, '{"type":"failed","call":0,"tool":"pay_invoice","attempts":1,"failure":{"class":"ambiguous","cause":"interrupted","status":null},"usage":null}', '"error sending request: client error (SendRequest): connection closed before message completed"');
INSERT INTO events VALUES ('01a2c26f-443a-7712-961c-64b284ec14c0', 6, 1798558402320, 277, '{"type":"finished","outcome":"needs_human","label":null}', '{"id":"01a2c26f-443a-7712-961c-64b284ec14c0","agent":"invoices/tools","outcome":"needs_human","answer":null,"result":null,"message":"Stopped for a person: a write may or may not have been applied, and will not be repeated.\npay_invoice for INV-1002: the reply was cut off (1 attempt).\nVerify this request:\n  POST http://127.0.0.1:38743/payments {\"invoice\":\"INV-1002\"}","gaps":[{"tool":"pay_invoice","class":"ambiguous","status":null,"attempts":1,"detail":"error sending request: client error (SendRequest): connection closed before message completed","cause":"interrupted","subject":"INV-1002"}],"calls":{"succeeded":0,"failed":1},"usage":{"input_tokens":0,"output_tokens":0,"cost_usd":0.0},"duration_seconds":0.277}');
INSERT INTO events VALUES ('01a2c26f-4bd0-787f-804b-729309ad32ec', 1, 1798558403537, 0, '{"type":"started","format":1,"version":"0.1.0","agent":"invoices","kind":"agent"}', '{"title":"What does Globex owe?","config":{"name":"invoices","model":"openai:scripted","instructions":"Answer questions about customer invoices.","tools":[{"name":"get_invoices","description":"List one customer''s invoices.","parameters":{"properties":{"customer":{"type":"string"}},"required":["customer"],"type":"object"},"effect":"read","subject":"customer","statuses":{"empty":[],"classes":{}}},{"name":"pay_invoice","description":"Pay one invoice.","parameters":{"properties":{"invoice":{"type":"string"}},"required":["invoice"],"type":"object"},"effect":"write","subject":"invoice","statuses":{"empty":[],"classes":{}}}],"require":[],"claims":"enforce","turns":16,"tokens":400000,"tool_calls":64,"time":{"secs":300,"nanos":0},"usd":null,"unavailable":[],"source":{"path":"/srv/agent.toml","text":"name = \"invoices\"\ninstructions = \"Answer questions about customer invoices.\"\nmodel = \"openai:scripted\"\n\n[guard]\n\n\n[[tool]]\nname = \"get_invoices\"\ndescription = \"List one customer''s invoices.\"\nmethod = \"GET\"\nurl = \"${INVOICE_API}/customers/{customer}/invoices\"\nheaders = { Authorization = \"Bearer ${INVOICE_TOKEN}\" }\nsubject = \"customer\"\nparameters = { type = \"object\", properties = { customer = { type = \"string\" } }, required = [\"customer\"] }\n\n[[tool]]\nname = \"pay_invoice\"\ndescription = \"Pay one invoice.\"\nmethod = \"POST\"\nurl = \"${INVOICE_API}/payments\"\nsubject = \"invoice\"\nparameters = { type = \"object\", properties = { invoice = { type = \"string\" } }, required = [\"invoice\"] }\n"}},"input":{"question":"What does Globex owe?"}}');
INSERT INTO events VALUES ('01a2c26f-4bd0-787f-804b-729309ad32ec', 2, 1798558404852, 0, '{"type":"step","node":"think"}', NULL);
INSERT INTO events VALUES ('01a2c26f-4bd0-787f-804b-729309ad32ec', 3, 1798558404852, 0, '{"type":"call","call":0,"tool":"model","effect":"read"}', '{"subject":null,"arguments":null,"request":null}');
INSERT INTO events VALUES ('01a2c26f-4bd0-787f-804b-729309ad32ec', 4, 1798558404852, 0, '{"type":"attempt","call":0,"attempt":1}', NULL);
INSERT INTO events VALUES ('01a2c26f-4bd0-787f-804b-729309ad32ec', 5, 1798558404901, 49, '{"type":"succeeded","call":0,"tool":"model","attempts":1,"usage":{"input_tokens":1000,"output_tokens":50,"cost_usd":null}}', '{"text":"","tool_calls":[{"id":"call_0","name":"get_invoices","arguments":{"json":{"customer":"Globex"}}}],"native":{"role":"assistant","content":null,"tool_calls":[{"id":"call_0","type":"function","function":{"name":"get_invoices","arguments":"{\"customer\": \"Globex\"}"}}]}}');
INSERT INTO events VALUES ('01a2c26f-4bd0-787f-804b-729309ad32ec', 6, 1798558404901, 49, '{"type":"step","node":"act"}', NULL);
INSERT INTO events VALUES ('01a2c26f-4bd0-787f-804b-729309ad32ec', 7, 1798558404901, 49, '{"type":"call","call":1,"tool":"get_invoices","effect":"read"}', '{"subject":"Globex","arguments":{"customer":"Globex"},"request":null}');
INSERT INTO events VALUES ('01a2c26f-4bd0-787f-804b-729309ad32ec', 8, 1798558404902, 50, '{"type":"attempt","call":1,"attempt":1}', NULL);
INSERT INTO events VALUES ('01a2c26f-514c-7b6c-b00f-9b9b210bc2bd', 1, 1798558404941, 0, '{"type":"started","format":1,"version":"0.1.0","agent":"invoices","kind":"agent"}', '{"title":"Pay INV-1001.","config":{"name":"invoices","model":"openai:scripted","instructions":"Answer questions about customer invoices.","tools":[{"name":"get_invoices","description":"List one customer''s invoices.","parameters":{"properties":{"customer":{"type":"string"}},"required":["customer"],"type":"object"},"effect":"read","subject":"customer","statuses":{"empty":[],"classes":{}}},{"name":"pay_invoice","description":"Pay one invoice.","parameters":{"properties":{"invoice":{"type":"string"}},"required":["invoice"],"type":"object"},"effect":"write","subject":"invoice","statuses":{"empty":[],"classes":{}}}],"require":[],"claims":"enforce","turns":16,"tokens":400000,"tool_calls":64,"time":{"secs":300,"nanos":0},"usd":null,"unavailable":[],"source":{"path":"/srv/agent.toml","text":"name = \"invoices\"\ninstructions = \"Answer questions about customer invoices.\"\nmodel = \"openai:scripted\"\n\n[guard]\n\n\n[[tool]]\nname = \"get_invoices\"\ndescription = \"List one customer''s invoices.\"\nmethod = \"GET\"\nurl = \"${INVOICE_API}/customers/{customer}/invoices\"\nheaders = { Authorization = \"Bearer ${INVOICE_TOKEN}\" }\nsubject = \"customer\"\nparameters = { type = \"object\", properties = { customer = { type = \"string\" } }, required = [\"customer\"] }\n\n[[tool]]\nname = \"pay_invoice\"\ndescription = \"Pay one invoice.\"\nmethod = \"POST\"\nurl = \"${INVOICE_API}/payments\"\nsubject = \"invoice\"\nparameters = { type = \"object\", properties = { invoice = { type = \"string\" } }, required = [\"invoice\"] }\n"}},"input":{"question":"Pay INV-1001."}}');
INSERT INTO events VALUES ('01a2c26f-514c-7b6c-b00f-9b9b210bc2bd', 2, 1798558405017, 0, '{"type":"step","node":"think"}', NULL);
INSERT INTO events VALUES ('01a2c26f-514c-7b6c-b00f-9b9b210bc2bd', 3, 1798558405017, 0, '{"type":"call","call":0,"tool":"model","effect":"read"}', '{"subject":null,"arguments":null,"request":null}');
INSERT INTO events VALUES ('01a2c26f-514c-7b6c-b00f-9b9b210bc2bd', 4, 1798558405017, 0, '{"type":"attempt","call":0,"attempt":1}', NULL);
INSERT INTO events VALUES ('01a2c26f-514c-7b6c-b00f-9b9b210bc2bd', 5, 1798558405053, 36, '{"type":"succeeded","call":0,"tool":"model","attempts":1,"usage":{"input_tokens":1000,"output_tokens":50,"cost_usd":null}}', '{"text":"","tool_calls":[{"id":"call_0","name":"pay_invoice","arguments":{"json":{"invoice":"INV-1001"}}}],"native":{"role":"assistant","content":null,"tool_calls":[{"id":"call_0","type":"function","function":{"name":"pay_invoice","arguments":"{\"invoice\": \"INV-1001\"}"}}]}}');
INSERT INTO events VALUES ('01a2c26f-514c-7b6c-b00f-9b9b210bc2bd', 6, 1798558405054, 37, '{"type":"step","node":"act"}', NULL);
INSERT INTO events VALUES ('01a2c26f-514c-7b6c-b00f-9b9b210bc2bd', 7, 1798558405054, 37, '{"type":"call","call":1,"tool":"pay_invoice","effect":"write"}', '{"subject":"INV-1001","arguments":{"invoice":"INV-1001"},"request":"POST http://127.0.0.1:38743/payments {\"invoice\":\"INV-1001\"}"}');
INSERT INTO events VALUES ('01a2c26f-514c-7b6c-b00f-9b9b210bc2bd', 8, 1798558405054, 37, '{"type":"attempt","call":1,"attempt":1}', NULL);
INSERT INTO events VALUES ('01a2c26f-514c-7b6c-b00f-9b9b210bc2bd', 9, 1798558405086, 69, '{"type":"failed","call":1,"tool":"pay_invoice","attempts":1,"failure":{"class":"ambiguous","cause":"interrupted","status":null},"usage":null}', '"error sending request: client error (SendRequest): connection closed before message completed"');
INSERT INTO events VALUES ('01a2c26f-514c-7b6c-b00f-9b9b210bc2bd', 10, 1798558405087, 70, '{"type":"finished","outcome":"needs_human","label":null}', '{"id":"01a2c26f-514c-7b6c-b00f-9b9b210bc2bd","agent":"invoices","outcome":"needs_human","answer":null,"message":"Stopped for a person: a write may or may not have been applied, and will not be repeated.\npay_invoice for INV-1001: the reply was cut off (1 attempt).\nVerify this request:\n  POST http://127.0.0.1:38743/payments {\"invoice\":\"INV-1001\"}","gaps":[{"tool":"pay_invoice","class":"ambiguous","status":null,"attempts":1,"detail":"error sending request: client error (SendRequest): connection closed before message completed","cause":"interrupted","subject":"INV-1001"}],"calls":{"succeeded":0,"failed":1},"usage":{"input_tokens":1000,"output_tokens":50,"cost_usd":null},"duration_seconds":0.07}');
INSERT INTO events VALUES ('01a2c26f-4bd0-787f-804b-729309ad32ec', 9, 1798558404954, 102, '{"type":"succeeded","call":1,"tool":"get_invoices","attempts":1,"usage":null}', '[{"id":"INV-2001","amount_due":875.25,"due_date":"2026-03-30"}]');
INSERT INTO events VALUES ('01a2c26f-4bd0-787f-804b-729309ad32ec', 10, 1798558404954, 102, '{"type":"step","node":"think"}', NULL);
INSERT INTO events VALUES ('01a2c26f-4bd0-787f-804b-729309ad32ec', 11, 1798558404954, 102, '{"type":"call","call":2,"tool":"model","effect":"read"}', '{"subject":null,"arguments":null,"request":null}');
INSERT INTO events VALUES ('01a2c26f-4bd0-787f-804b-729309ad32ec', 12, 1798558404954, 102, '{"type":"attempt","call":2,"attempt":1}', NULL);
INSERT INTO events VALUES ('01a2c26f-4bd0-787f-804b-729309ad32ec', 13, 1798558405338, 486, '{"type":"succeeded","call":2,"tool":"model","attempts":1,"usage":{"input_tokens":1000,"output_tokens":50,"cost_usd":null}}', '{"text":"Globex owes $875.25.","tool_calls":[],"native":{"role":"assistant","content":"Globex owes $875.25."}}');
INSERT INTO events VALUES ('01a2c26f-4bd0-787f-804b-729309ad32ec', 14, 1798558405338, 486, '{"type":"step","node":"check"}', NULL);
INSERT INTO events VALUES ('01a2c26f-4bd0-787f-804b-729309ad32ec', 15, 1798558405339, 487, '{"type":"step","node":"answer"}', NULL);
INSERT INTO events VALUES ('01a2c26f-4bd0-787f-804b-729309ad32ec', 16, 1798558405339, 487, '{"type":"finished","outcome":"complete","label":null}', '{"id":"01a2c26f-4bd0-787f-804b-729309ad32ec","agent":"invoices","outcome":"complete","answer":"Globex owes $875.25.","message":null,"gaps":[],"calls":{"succeeded":1,"failed":0},"usage":{"input_tokens":2000,"output_tokens":100,"cost_usd":null},"duration_seconds":0.487}');
INSERT INTO events VALUES ('01a2c26f-5639-735d-bd11-6599cf39d032', 1, 1798558406202, 0, '{"type":"started","format":1,"version":"0.1.0","agent":"invoices","kind":"agent"}', '{"title":"What does Globex owe?","config":{"name":"invoices","model":"openai:scripted","instructions":"Answer questions about customer invoices.","tools":[{"name":"get_invoices","description":"List one customer''s invoices.","parameters":{"properties":{"customer":{"type":"string"}},"required":["customer"],"type":"object"},"effect":"read","subject":"customer","statuses":{"empty":[],"classes":{}}},{"name":"pay_invoice","description":"Pay one invoice.","parameters":{"properties":{"invoice":{"type":"string"}},"required":["invoice"],"type":"object"},"effect":"write","subject":"invoice","statuses":{"empty":[],"classes":{}}}],"require":[],"claims":"enforce","turns":16,"tokens":400000,"tool_calls":64,"time":{"secs":300,"nanos":0},"usd":null,"unavailable":[],"source":{"path":"/srv/agent.toml","text":"name = \"invoices\"\ninstructions = \"Answer questions about customer invoices.\"\nmodel = \"openai:scripted\"\n\n[guard]\n\n\n[[tool]]\nname = \"get_invoices\"\ndescription = \"List one customer''s invoices.\"\nmethod = \"GET\"\nurl = \"${INVOICE_API}/customers/{customer}/invoices\"\nheaders = { Authorization = \"Bearer ${INVOICE_TOKEN}\" }\nsubject = \"customer\"\nparameters = { type = \"object\", properties = { customer = { type = \"string\" } }, required = [\"customer\"] }\n\n[[tool]]\nname = \"pay_invoice\"\ndescription = \"Pay one invoice.\"\nmethod = \"POST\"\nurl = \"${INVOICE_API}/payments\"\nsubject = \"invoice\"\nparameters = { type = \"object\", properties = { invoice = { type = \"string\" } }, required = [\"invoice\"] }\n"}},"input":{"question":"What does Globex owe?"}}');
INSERT INTO failures VALUES ('01a2c26f-443a-7712-961c-64b284ec14c0', 5, 1798558402320, 'pay_invoice', NULL, 'ambiguous');
INSERT INTO failures VALUES ('01a2c26f-514c-7b6c-b00f-9b9b210bc2bd', 9, 1798558405086, 'pay_invoice', NULL, 'ambiguous');
INSERT INTO holders VALUES ('22307-0bf70b37c4ce27a3', 1798558406284);
INSERT INTO holders VALUES ('22417-50b6cf6cc8cb71a7', 1798558409262);
INSERT INTO holds VALUES ('0f2082533d5e5f10ec557c9e23fcb901b358248238ce0e77b2346aa298067080', '299d0840173fe7da1da829ad9e8e246bd3bf88bb3297df785e4f32cd1621a02b', '01a2c26f-443a-7712-961c-64b284ec14c0', 1798558402034);
INSERT INTO migrations VALUES (1);
INSERT INTO runs VALUES ('01a2c26f-443a-7712-961c-64b284ec14c0', 'invoices/tools', 'gateway', 'pay_invoice {"invoice":"INV-1002"}', 1798558402043, 277, 'needs_human', NULL, 0, 1, 0, 0, 0, NULL, 1, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO runs VALUES ('01a2c26f-514c-7b6c-b00f-9b9b210bc2bd', 'invoices', 'agent', 'Pay INV-1001.', 1798558404941, 70, 'needs_human', NULL, 0, 1, 0, 1050, NULL, NULL, 2, NULL, NULL, NULL, NULL, NULL, 1);
INSERT INTO runs VALUES ('01a2c26f-4bd0-787f-804b-729309ad32ec', 'invoices', 'agent', 'What does Globex owe?', 1798558403537, 487, 'complete', NULL, 1, 0, 0, 2100, NULL, NULL, 2, NULL, NULL, NULL, NULL, NULL, 1);
INSERT INTO runs VALUES ('01a2c26f-5639-735d-bd11-6599cf39d032', 'invoices', 'agent', 'What does Globex owe?', 1798558406202, 0, NULL, NULL, 0, 0, 0, 0, 0, NULL, 1, 0, NULL, 'synthetic-key', '5864f540c46b442b6ec7ed15dea645798f62e8781362a17a0f280b95b1586e09', NULL, 1);
ALTER TABLE ONLY cache
    ADD CONSTRAINT cache_pkey PRIMARY KEY (name);
ALTER TABLE ONLY events
    ADD CONSTRAINT events_pkey PRIMARY KEY (run_id, seq);
ALTER TABLE ONLY failures
    ADD CONSTRAINT failures_pkey PRIMARY KEY (run_id, seq);
ALTER TABLE ONLY holders
    ADD CONSTRAINT holders_pkey PRIMARY KEY (id);
ALTER TABLE ONLY holds
    ADD CONSTRAINT holds_pkey PRIMARY KEY (name);
ALTER TABLE ONLY migrations
    ADD CONSTRAINT migrations_pkey PRIMARY KEY (version);
ALTER TABLE ONLY pace
    ADD CONSTRAINT pace_pkey PRIMARY KEY (service);
ALTER TABLE ONLY runs
    ADD CONSTRAINT runs_pkey PRIMARY KEY (id);
CREATE INDEX holds_by_run ON holds USING btree (run_id);
CREATE UNIQUE INDEX runs_by_conversation ON runs USING btree (conversation, turn) WHERE (conversation IS NOT NULL);
CREATE INDEX runs_by_outcome ON runs USING btree (outcome, started_at, id);
CREATE UNIQUE INDEX runs_by_request ON runs USING btree (agent, request_key) WHERE (request_key IS NOT NULL);
CREATE INDEX runs_by_start ON runs USING btree (started_at, id);
CREATE INDEX runs_to_do ON runs USING btree (agent, kind, started_at) WHERE (takes IS NOT NULL);
ALTER TABLE ONLY events
    ADD CONSTRAINT events_run_id_fkey FOREIGN KEY (run_id) REFERENCES runs(id) ON DELETE CASCADE;
ALTER TABLE ONLY failures
    ADD CONSTRAINT failures_run_id_fkey FOREIGN KEY (run_id) REFERENCES runs(id) ON DELETE CASCADE;
