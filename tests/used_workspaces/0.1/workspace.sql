BEGIN TRANSACTION;
CREATE TABLE alembic_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "alembic_version" VALUES('0001');
CREATE TABLE alert (
	id INTEGER NOT NULL, 
	"key" VARCHAR NOT NULL, 
	at BIGINT NOT NULL, 
	kind VARCHAR NOT NULL, 
	"values" JSON NOT NULL, 
	seen BOOLEAN NOT NULL, 
	delivered BOOLEAN NOT NULL, 
	PRIMARY KEY (id), 
	UNIQUE ("key")
);
INSERT INTO "alert" VALUES(1,'run_failed:1:1799078193605',1799078193605,'run_failed','{"set": "Buyers", "failed": 1}',0,0);
INSERT INTO "alert" VALUES(2,'budget:day:2027-01-04:50000000',1799078193680,'budget','{"period": "day", "limit": 50000000, "used": 456560000}',0,0);
CREATE TABLE brand (
	id INTEGER NOT NULL, 
	name VARCHAR NOT NULL, 
	own BOOLEAN NOT NULL, 
	colour INTEGER NOT NULL, 
	sites JSON NOT NULL, 
	aliases JSON NOT NULL, 
	PRIMARY KEY (id), 
	UNIQUE (name)
);
INSERT INTO "brand" VALUES(1,'Acme',1,0,'["a.example"]','[]');
INSERT INTO "brand" VALUES(2,'Borea',0,1,'["b.example"]','[]');
CREATE TABLE call (
	id INTEGER NOT NULL, 
	"key" VARCHAR NOT NULL, 
	at BIGINT NOT NULL, 
	origin VARCHAR NOT NULL, 
	author VARCHAR NOT NULL, 
	engine VARCHAR NOT NULL, 
	connection VARCHAR NOT NULL, 
	requested_model VARCHAR, 
	model VARCHAR, 
	prompt_id BIGINT, 
	set_id INTEGER, 
	batch VARCHAR, 
	status VARCHAR NOT NULL, 
	problem VARCHAR, 
	latency_ms INTEGER, 
	source_count INTEGER NOT NULL, 
	searches INTEGER, 
	searches_made INTEGER, 
	input_tokens INTEGER, 
	output_tokens INTEGER, 
	tokens_nano BIGINT, 
	search_nano BIGINT, 
	assumed_nano BIGINT NOT NULL, 
	pool VARCHAR, 
	allowance INTEGER NOT NULL, 
	budgeted BOOLEAN NOT NULL, 
	sources_kept BOOLEAN NOT NULL, 
	links_followed BOOLEAN NOT NULL, 
	removed VARCHAR, 
	detail VARCHAR, 
	options VARCHAR, 
	answer VARCHAR, 
	text VARCHAR, 
	PRIMARY KEY (id), 
	UNIQUE ("key")
);
INSERT INTO "call" VALUES(1,'333f52bc96345e6df0a0b75d',1798818983892,'playground','local','gemini','gemini','gemini-3.8-flash','gemini-3.8-flash',2000498891419149316,NULL,'7627d5159ca13a5e8121a17c','complete',NULL,900,1,1,1,100,500,3900000,14000000,0,'month:gemini-3',5000,1,1,0,'erased',NULL,'{"system":"An old instruction"}','{"engine":"gemini","model":"gemini-3.8-flash","sources":[{}],"searches":1,"usage":{"input":100,"output":500},"finish_reason":"STOP"}',NULL);
INSERT INTO "call" VALUES(2,'f8f091818800a8afe64801c7',1798818983916,'playground','local','gemini','gemini','gemini-3.8-flash','gemini-3.8-flash',2000498891419149316,NULL,'7627d5159ca13a5e8121a17c','complete',NULL,880,1,1,1,100,500,3900000,14000000,0,'month:gemini-3',5000,1,1,0,'erased',NULL,'{"system":"An old instruction"}','{"engine":"gemini","model":"gemini-3.8-flash","sources":[{}],"searches":1,"usage":{"input":100,"output":500},"finish_reason":"STOP"}',NULL);
INSERT INTO "call" VALUES(3,'7288ff1e71e9f4e56109ef3a',1799078185948,'playground','ann@example.com','gemini','gemini','gemini-3.8-flash','gemini-3.8-flash',1366049927769501907,NULL,'1bf9a70660a08c9f0be0c81f','complete',NULL,29,1,1,1,100,500,3900000,14000000,0,'month:gemini-3',5000,1,1,0,NULL,NULL,'{"system":"日本語で「短く」答える","temperature":0.5,"time_range":["2026-01-01","2026-06-30"]}','{"engine":"gemini","model":"gemini-3.8-flash","sources":[{"domain":"b.example","title":"b.example","uri":"https://vertexaisearch.cloud.google.com/grounding-api-redirect/x"}],"segments":[{"start":0,"end":17,"sources":[0],"confidence":[null]}],"queries":["q"],"searches":1,"usage":{"input":100,"output":500},"finish_reason":"STOP"}','Acme is answer 4.');
INSERT INTO "call" VALUES(4,'9e807c027b195673c204bef3',1799078185958,'playground','ann@example.com','gemini','gemini','gemini-3.8-flash','gemini-3.8-flash',NULL,NULL,NULL,'complete',NULL,14,1,1,1,100,500,3900000,14000000,0,'month:gemini-3',5000,1,1,0,'deleted',NULL,NULL,'{"engine":"gemini","model":"gemini-3.8-flash","sources":[{}],"searches":1,"usage":{"input":100,"output":500},"finish_reason":"STOP"}',NULL);
INSERT INTO "call" VALUES(5,'a96bfc631f421d0e89747bcb',1799078185974,'playground','ann@example.com','gemini','gemini','gemini-3.8-flash','gemini-3.8-flash',1366049927769501907,NULL,'1bf9a70660a08c9f0be0c81f','complete',NULL,9,1,1,1,100,500,3900000,14000000,0,'month:gemini-3',5000,1,1,0,NULL,NULL,'{"system":"日本語で「短く」答える","temperature":0.5,"time_range":["2026-01-01","2026-06-30"]}','{"engine":"gemini","model":"gemini-3.8-flash","sources":[{"domain":"a.example","title":"a.example","uri":"https://vertexaisearch.cloud.google.com/grounding-api-redirect/x"}],"segments":[{"start":0,"end":17,"sources":[0],"confidence":[null]}],"queries":["q"],"searches":1,"usage":{"input":100,"output":500},"finish_reason":"STOP"}','Acme is answer 5.');
INSERT INTO "call" VALUES(6,'3c595d84c8da43324ea861c2',1799078186024,'playground','local','gemini','gemini','gemini-3.8-flash','gemini-3.8-flash',7168519320591273654,NULL,'710abc1e52e59bd8b578444a','complete',NULL,15,1,1,1,100,500,3900000,14000000,0,'month:gemini-3',5000,1,1,0,NULL,NULL,'{"image_count":1}','{"engine":"gemini","model":"gemini-3.8-flash","sources":[{"domain":"a.example","title":"a.example","uri":"https://vertexaisearch.cloud.google.com/grounding-api-redirect/x"}],"segments":[{"start":0,"end":17,"sources":[0],"confidence":[null]}],"queries":["q"],"searches":1,"usage":{"input":100,"output":500},"finish_reason":"STOP"}','Acme is answer 6.');
INSERT INTO "call" VALUES(7,'a8683a0621547695b7fca9f8',1799078186083,'playground','local','gemini','gemini','gemini-3.8-flash','gemini-3.8-flash',961473525348443126,NULL,'b1b6bf35e9ff59257c87bf0a','complete',NULL,28,1,1,1,100,500,3900000,14000000,0,'month:gemini-3',5000,1,1,0,NULL,NULL,'{"system":"First"}','{"engine":"gemini","model":"gemini-3.8-flash","sources":[{"domain":"a.example","title":"a.example","uri":"https://vertexaisearch.cloud.google.com/grounding-api-redirect/x"}],"segments":[{"start":0,"end":17,"sources":[0],"confidence":[null]}],"queries":["q"],"searches":1,"usage":{"input":100,"output":500},"finish_reason":"STOP"}','Acme is answer 7.');
INSERT INTO "call" VALUES(8,'df4352ab9218a821aff8e2db',1799078186108,'playground','local','gemini','gemini','gemini-3.8-flash','gemini-3.8-flash',961473525348443126,NULL,'b1b6bf35e9ff59257c87bf0a','complete',NULL,16,1,1,1,100,500,3900000,14000000,0,'month:gemini-3',5000,1,1,0,NULL,NULL,'{"system":"First"}','{"engine":"gemini","model":"gemini-3.8-flash","sources":[{"domain":"b.example","title":"b.example","uri":"https://vertexaisearch.cloud.google.com/grounding-api-redirect/x"}],"segments":[{"start":0,"end":17,"sources":[0],"confidence":[null]}],"queries":["q"],"searches":1,"usage":{"input":100,"output":500},"finish_reason":"STOP"}','Acme is answer 8.');
INSERT INTO "call" VALUES(9,'44b14ed09a194cc9e1d3805f',1799078186169,'playground','local','openai','openai','gpt-5.5','gpt-5.5',961473525348443126,NULL,'fe635c6960eaa6b5ca8d6095','complete',NULL,1858,4,2,2,3016,331,25010000,20000000,0,NULL,0,1,1,0,NULL,NULL,'{"system":"Second"}','{"engine":"openai","model":"gpt-5.5","sources":[{"domain":"smallbiz-weekly.example","title":"Pricing | smallbiz-weekly.example","uri":"https://smallbiz-weekly.example/pricing","page":"https://smallbiz-weekly.example/pricing"},{"domain":"openwiki.example","title":"Guide | openwiki.example","uri":"https://openwiki.example/guide","page":"https://openwiki.example/guide"},{"domain":"quillsum.example","title":"Features | quillsum.example","uri":"https://quillsum.example/features","page":"https://quillsum.example/features"},{"domain":"tallyfox.example","title":"Features | tallyfox.example","uri":"https://tallyfox.example/features","page":"https://tallyfox.example/features"}],"segments":[{"start":0,"end":120,"sources":[0,1],"confidence":[null,null]},{"start":265,"end":325,"sources":[2,0],"confidence":[null,null]},{"start":451,"end":516,"sources":[0,3,1],"confidence":[null,null,null]},{"start":715,"end":771,"sources":[0],"confidence":[null]},{"start":841,"end":906,"sources":[1],"confidence":[null]}],"queries":["compared reviews","compared 2027"],"searches":2,"usage":{"input":3016,"output":331},"finish_reason":"completed","spans_inferred":true,"id":"93a20218809b1e1a","time":"2027-01-04T15:56:27Z"}','Most small teams now keep their books in the cloud, and the leading tools differ mainly in **automation** and **price**. ([smallbiz-weekly.example](https://smallbiz-weekly.example/pricing)) ([openwiki.example](https://openwiki.example/guide))

### Leading options

*   **Quillsum** includes payroll and invoicing in one plan. ([quillsum.example](https://quillsum.example/features)) ([smallbiz-weekly.example](https://smallbiz-weekly.example/pricing))
*   **Tallyfox** connects to more than 74 banks and card issuers. ([smallbiz-weekly.example](https://smallbiz-weekly.example/pricing)) ([tallyfox.example](https://tallyfox.example/features)) ([openwiki.example](https://openwiki.example/guide))

### What to check

Moving a year of records typically takes 7 days or less. ([smallbiz-weekly.example](https://smallbiz-weekly.example/pricing)) Digital records must be kept searchable for at least seven years. ([openwiki.example](https://openwiki.example/guide)) The right choice depends on your workflow, so try two of them with last month''s figures.');
INSERT INTO "call" VALUES(10,'da5ea34f138156e9448b62f0',1799078188059,'playground','local','gemini','gemini','gemini-3.8-flash','gemini-3.8-flash',NULL,NULL,NULL,'complete',NULL,6,1,1,1,100,500,3900000,14000000,0,'month:gemini-3',5000,1,1,0,'deleted',NULL,NULL,'{"engine":"gemini","model":"gemini-3.8-flash","sources":[{}],"searches":1,"usage":{"input":100,"output":500},"finish_reason":"STOP"}',NULL);
INSERT INTO "call" VALUES(11,'3aa12088adc371e18f86a430',1799078189338,'playground','local','gemini','gemini','gemini-3.8-flash','gemini-3.8-flash',7529602888092367773,NULL,NULL,'complete',NULL,939,1,1,1,100,500,3900000,14000000,0,'month:gemini-3',5000,1,1,0,NULL,NULL,'{"system":"Be brief"}','{"engine":"gemini","model":"gemini-3.8-flash","sources":[{"domain":"a.example","title":"a.example","uri":"https://vertexaisearch.cloud.google.com/grounding-api-redirect/x"}],"segments":[{"start":0,"end":18,"sources":[0],"confidence":[null]}],"queries":["q"],"searches":1,"usage":{"input":100,"output":500},"finish_reason":"STOP"}','Acme is answer 10.');
INSERT INTO "call" VALUES(12,'feffc553fcd1a32f0594b4b9',1799078193390,'monitor','local','gemini','gemini','gemini-3.8-flash','gemini-3.8-flash',3076083777385352027,1,NULL,'complete',NULL,6,1,1,1,100,500,3900000,14000000,0,'month:gemini-3',5000,1,1,0,NULL,NULL,NULL,'{"engine":"gemini","model":"gemini-3.8-flash","sources":[{"domain":"a.example","title":"a.example","uri":"https://vertexaisearch.cloud.google.com/grounding-api-redirect/x"}],"segments":[{"start":0,"end":18,"sources":[0],"confidence":[null]}],"queries":["q"],"searches":1,"usage":{"input":100,"output":500},"finish_reason":"STOP"}','Acme is answer 11.');
INSERT INTO "call" VALUES(13,'aa07e467e7ed5687232f92fe',1799078193404,'monitor','local','gemini','gemini','gemini-3.7-flash','gemini-3.7-flash',3076083777385352027,1,NULL,'unknown','broken',13,0,NULL,NULL,NULL,NULL,NULL,NULL,53550000,NULL,0,1,0,0,NULL,'RemoteProtocolError',NULL,NULL,NULL);
INSERT INTO "call" VALUES(14,'40834d9894517e804882660f',1799078193431,'monitor','local','gemini','gemini','gemini-3.7-flash','gemini-3.8-flash',3076083777385352027,1,NULL,'complete',NULL,23,1,1,1,100,500,3900000,14000000,0,'month:gemini-3',5000,1,1,0,NULL,NULL,NULL,'{"engine":"gemini","model":"gemini-3.8-flash","sources":[{"domain":"a.example","title":"a.example","uri":"https://vertexaisearch.cloud.google.com/grounding-api-redirect/x"}],"segments":[{"start":0,"end":18,"sources":[0],"confidence":[null]}],"queries":["q"],"searches":1,"usage":{"input":100,"output":500},"finish_reason":"STOP"}','Acme is answer 14.');
INSERT INTO "call" VALUES(15,'db1a74e972e1e72c2b24501d',1799078193474,'monitor','local','gemini','gemini','gemini-3.8-flash','gemini-3.8-flash',8460491706962231405,1,NULL,'complete',NULL,6,1,1,1,100,500,3900000,14000000,0,'month:gemini-3',5000,1,1,0,NULL,NULL,NULL,'{"engine":"gemini","model":"gemini-3.8-flash","sources":[{"domain":"b.example","title":"b.example","uri":"https://vertexaisearch.cloud.google.com/grounding-api-redirect/x"}],"segments":[{"start":0,"end":18,"sources":[0],"confidence":[null]}],"queries":["q"],"searches":1,"usage":{"input":100,"output":500},"finish_reason":"STOP"}','Acme is answer 15.');
INSERT INTO "call" VALUES(16,'d66b96c3d3f4341406cf0625',1799078193504,'monitor','local','gemini','gemini','gemini-3.7-flash','gemini-3.7-flash',8460491706962231405,1,NULL,'failed','invalid',7,0,0,NULL,NULL,NULL,0,0,0,NULL,0,1,0,0,NULL,'Bad request.',NULL,NULL,NULL);
INSERT INTO "call" VALUES(17,'61579d9a43f0571f3a163968',1799078193524,'monitor','local','gemini','gemini','gemini-3.8-flash','gemini-3.8-flash',3076083777385352027,1,NULL,'complete',NULL,4,1,1,1,100,500,3900000,14000000,0,'month:gemini-3',5000,1,1,0,NULL,NULL,NULL,'{"engine":"gemini","model":"gemini-3.8-flash","sources":[{"domain":"a.example","title":"a.example","uri":"https://vertexaisearch.cloud.google.com/grounding-api-redirect/x"}],"segments":[{"start":0,"end":18,"sources":[0],"confidence":[null]}],"queries":["q"],"searches":1,"usage":{"input":100,"output":500},"finish_reason":"STOP"}','Acme is answer 16.');
INSERT INTO "call" VALUES(18,'efd66c7c1ccd7a00fb2d27d8',1799078193537,'monitor','local','gemini','gemini','gemini-3.7-flash','gemini-3.8-flash',3076083777385352027,1,NULL,'complete',NULL,5,1,1,1,100,500,3900000,14000000,0,'month:gemini-3',5000,1,1,0,NULL,NULL,NULL,'{"engine":"gemini","model":"gemini-3.8-flash","sources":[{"domain":"b.example","title":"b.example","uri":"https://vertexaisearch.cloud.google.com/grounding-api-redirect/x"}],"segments":[{"start":0,"end":18,"sources":[0],"confidence":[null]}],"queries":["q"],"searches":1,"usage":{"input":100,"output":500},"finish_reason":"STOP"}','Acme is answer 17.');
INSERT INTO "call" VALUES(19,'a2493421917f409dd4fad56a',1799078193562,'monitor','local','gemini','gemini','gemini-3.8-flash','gemini-3.8-flash',8460491706962231405,1,NULL,'complete',NULL,4,1,1,1,100,500,3900000,14000000,0,'month:gemini-3',5000,1,1,0,NULL,NULL,NULL,'{"engine":"gemini","model":"gemini-3.8-flash","sources":[{"domain":"a.example","title":"a.example","uri":"https://vertexaisearch.cloud.google.com/grounding-api-redirect/x"}],"segments":[{"start":0,"end":18,"sources":[0],"confidence":[null]}],"queries":["q"],"searches":1,"usage":{"input":100,"output":500},"finish_reason":"STOP"}','Acme is answer 18.');
INSERT INTO "call" VALUES(20,'daff341992b0088bb1f8e8d7',1799078193579,'monitor','local','gemini','gemini','gemini-3.7-flash','gemini-3.8-flash',8460491706962231405,1,NULL,'complete',NULL,6,1,1,1,100,500,3900000,14000000,0,'month:gemini-3',5000,1,1,0,NULL,NULL,NULL,'{"engine":"gemini","model":"gemini-3.8-flash","sources":[{"domain":"b.example","title":"b.example","uri":"https://vertexaisearch.cloud.google.com/grounding-api-redirect/x"}],"segments":[{"start":0,"end":18,"sources":[0],"confidence":[null]}],"queries":["q"],"searches":1,"usage":{"input":100,"output":500},"finish_reason":"STOP"}','Acme is answer 19.');
INSERT INTO "call" VALUES(21,'1fe391b0c0a5576d5c5f8cab',1799078193623,'monitor','bob@example.com','gemini','gemini','gemini-3.8-flash','gemini-3.8-flash',3076083777385352027,1,NULL,'unknown','broken',9,0,NULL,NULL,NULL,NULL,NULL,NULL,17900000,NULL,0,1,0,0,NULL,'RemoteProtocolError',NULL,NULL,NULL);
INSERT INTO "call" VALUES(22,'255380c0739ce87cabc154ad',1799078193639,'monitor','bob@example.com','gemini','gemini','gemini-3.8-flash','gemini-3.8-flash',3076083777385352027,1,NULL,'complete',NULL,7,1,1,1,100,500,3900000,14000000,0,'month:gemini-3',5000,1,1,0,NULL,NULL,NULL,'{"engine":"gemini","model":"gemini-3.8-flash","sources":[{"domain":"a.example","title":"a.example","uri":"https://vertexaisearch.cloud.google.com/grounding-api-redirect/x"}],"segments":[{"start":0,"end":18,"sources":[0],"confidence":[null]}],"queries":["q"],"searches":1,"usage":{"input":100,"output":500},"finish_reason":"STOP"}','Acme is answer 22.');
INSERT INTO "call" VALUES(23,'6e97bc0b56c2d4a0c6983a07',1799078193653,'monitor','bob@example.com','gemini','gemini','gemini-3.8-flash','gemini-3.8-flash',8460491706962231405,1,NULL,'complete',NULL,4,1,1,1,100,500,3900000,14000000,0,'month:gemini-3',5000,1,1,0,NULL,NULL,NULL,'{"engine":"gemini","model":"gemini-3.8-flash","sources":[{"domain":"b.example","title":"b.example","uri":"https://vertexaisearch.cloud.google.com/grounding-api-redirect/x"}],"segments":[{"start":0,"end":18,"sources":[0],"confidence":[null]}],"queries":["q"],"searches":1,"usage":{"input":100,"output":500},"finish_reason":"STOP"}','Acme is answer 23.');
INSERT INTO "call" VALUES(24,'9db9555d5322aa4fd1c8d1fe',1796860800000,'import','local','gemini','import',NULL,'gemini-3.8-flash',NULL,NULL,NULL,'complete',NULL,NULL,1,1,1,100,500,1950000,14000000,0,'month:gemini-3',5000,0,1,0,NULL,NULL,NULL,'{"engine":"gemini","model":"gemini-3.8-flash","sources":[{"domain":"a.example","title":"a.example","uri":"https://vertexaisearch.cloud.google.com/grounding-api-redirect/x"}],"segments":[{"start":0,"end":18,"sources":[0],"confidence":[null]}],"queries":["q"],"searches":1,"usage":{"input":100,"output":500},"finish_reason":"STOP"}','Acme is answer 24.');
INSERT INTO "call" VALUES(25,'8e50437f2a26f4ad0205868e',1796979600000,'import','local','gemini','import',NULL,'gemini-3.8-flash',5054294283955354390,NULL,NULL,'complete',NULL,NULL,1,1,1,100,500,1950000,14000000,0,'month:gemini-3',5000,0,1,0,NULL,NULL,NULL,'{"engine":"gemini","model":"gemini-3.8-flash","sources":[{"domain":"a.example","title":"a.example","uri":"https://vertexaisearch.cloud.google.com/grounding-api-redirect/x"}],"segments":[{"start":0,"end":18,"sources":[0],"confidence":[null]}],"queries":["q"],"searches":1,"usage":{"input":100,"output":500},"finish_reason":"STOP"}','Acme is answer 25.');
INSERT INTO "call" VALUES(26,'32b68f26e3a9ec7464e4477e',1796860800000,'import','local','gemini','import',NULL,'gemini-3.8-flash',NULL,NULL,NULL,'complete',NULL,NULL,1,1,1,100,500,1950000,14000000,0,'month:gemini-3',5000,0,1,0,NULL,NULL,NULL,'{"engine":"gemini","model":"gemini-3.8-flash","sources":[{"domain":"a.example","title":"a.example","uri":"https://vertexaisearch.cloud.google.com/grounding-api-redirect/x"}],"segments":[{"start":0,"end":18,"sources":[0],"confidence":[null]}],"queries":["q"],"searches":1,"usage":{"input":100,"output":500},"finish_reason":"STOP"}','Acme is answer 26.');
INSERT INTO "call" VALUES(27,'151d62aa524f2c8026a52c78',1796979600000,'import','local','gemini','import',NULL,'gemini-3.8-flash',5054294283955354390,NULL,NULL,'complete',NULL,NULL,1,1,1,100,500,1950000,14000000,0,'month:gemini-3',5000,0,1,0,NULL,NULL,NULL,'{"engine":"gemini","model":"gemini-3.8-flash","sources":[{"domain":"a.example","title":"a.example","uri":"https://vertexaisearch.cloud.google.com/grounding-api-redirect/x"}],"segments":[{"start":0,"end":18,"sources":[0],"confidence":[null]}],"queries":["q"],"searches":1,"usage":{"input":100,"output":500},"finish_reason":"STOP"}','Acme is answer 27.');
INSERT INTO "call" VALUES(28,'6a8d9db0f145e7a5dfe95ec3',1797066000000,'import','local','gemini','import',NULL,'gemini-3.8-flash',145580029370166232,NULL,NULL,'complete',NULL,NULL,1,1,1,100,500,1950000,14000000,0,'month:gemini-3',5000,0,1,0,NULL,NULL,NULL,'{"engine":"gemini","model":"gemini-3.8-flash","sources":[{"domain":"a.example","title":"a.example","uri":"https://vertexaisearch.cloud.google.com/grounding-api-redirect/x"}],"segments":[{"start":0,"end":18,"sources":[0],"confidence":[null]}],"queries":["q"],"searches":1,"usage":{"input":100,"output":500},"finish_reason":"STOP"}','Acme is answer 28.');
CREATE TABLE category (
	domain VARCHAR NOT NULL, 
	name VARCHAR NOT NULL, 
	PRIMARY KEY (domain)
);
CREATE TABLE day_revision (
	day VARCHAR NOT NULL, 
	revision VARCHAR NOT NULL, 
	PRIMARY KEY (day)
);
INSERT INTO "day_revision" VALUES('2027-01-04','5db690eb2e03');
INSERT INTO "day_revision" VALUES('2027-01-01','8fcc84d4e874');
INSERT INTO "day_revision" VALUES('2026-12-09','b99695c1954b');
INSERT INTO "day_revision" VALUES('2026-12-11','b99695c1954b');
INSERT INTO "day_revision" VALUES('2026-12-12','b99695c1954b');
CREATE TABLE finding (
	call_id INTEGER NOT NULL, 
	scan_id BIGINT NOT NULL, 
	body VARCHAR NOT NULL, 
	PRIMARY KEY (call_id)
);
INSERT INTO "finding" VALUES(1,7563681268680973708,'{"cited":[{"domain":"a.example","rank":1,"chars":14.0,"weighted":14.0,"segments":[0],"leads":1,"domain_segments":1}],"mentions":["acme"]}');
INSERT INTO "finding" VALUES(2,7563681268680973708,'{"cited":[{"domain":"b.example","rank":1,"chars":14.0,"weighted":14.0,"segments":[0],"leads":1,"domain_segments":1}],"mentions":["acme"]}');
INSERT INTO "finding" VALUES(3,7563681268680973708,'{"cited":[{"domain":"b.example","rank":1,"chars":14.0,"weighted":14.0,"segments":[0],"leads":1,"domain_segments":1}],"mentions":["acme"],"queries":["q"]}');
INSERT INTO "finding" VALUES(5,7563681268680973708,'{"cited":[{"domain":"a.example","rank":1,"chars":14.0,"weighted":14.0,"segments":[0],"leads":1,"domain_segments":1}],"mentions":["acme"],"queries":["q"]}');
INSERT INTO "finding" VALUES(6,7563681268680973708,'{"cited":[{"domain":"a.example","rank":1,"chars":14.0,"weighted":14.0,"segments":[0],"leads":1,"domain_segments":1}],"mentions":["acme"],"queries":["q"]}');
INSERT INTO "finding" VALUES(7,7563681268680973708,'{"cited":[{"domain":"a.example","rank":1,"chars":14.0,"weighted":14.0,"segments":[0],"leads":1,"domain_segments":1}],"mentions":["acme"],"queries":["q"]}');
INSERT INTO "finding" VALUES(8,7563681268680973708,'{"cited":[{"domain":"b.example","rank":1,"chars":14.0,"weighted":14.0,"segments":[0],"leads":1,"domain_segments":1}],"mentions":["acme"],"queries":["q"]}');
INSERT INTO "finding" VALUES(9,7563681268680973708,'{"cited":[{"domain":"smallbiz-weekly.example","rank":1,"page":"https://smallbiz-weekly.example/pricing","chars":131.0,"weighted":95.4564,"segments":[0,1,2,3],"leads":3,"domain_segments":4},{"domain":"openwiki.example","rank":2,"page":"https://openwiki.example/guide","chars":117.5,"weighted":76.4379,"segments":[0,2,4],"leads":1,"domain_segments":3},{"domain":"quillsum.example","rank":3,"page":"https://quillsum.example/features","chars":22.5,"weighted":17.523,"segments":[1],"leads":1,"domain_segments":1},{"domain":"tallyfox.example","rank":4,"page":"https://tallyfox.example/features","chars":16.0,"weighted":9.7045,"segments":[2],"domain_segments":1}],"queries":["compared reviews","compared 2027"]}');
INSERT INTO "finding" VALUES(11,7563681268680973708,'{"cited":[{"domain":"a.example","rank":1,"chars":15.0,"weighted":15.0,"segments":[0],"leads":1,"domain_segments":1}],"mentions":["acme"],"queries":["q"]}');
INSERT INTO "finding" VALUES(12,7563681268680973708,'{"cited":[{"domain":"a.example","rank":1,"chars":15.0,"weighted":15.0,"segments":[0],"leads":1,"domain_segments":1}],"mentions":["acme"],"queries":["q"]}');
INSERT INTO "finding" VALUES(14,7563681268680973708,'{"cited":[{"domain":"a.example","rank":1,"chars":15.0,"weighted":15.0,"segments":[0],"leads":1,"domain_segments":1}],"mentions":["acme"],"queries":["q"]}');
INSERT INTO "finding" VALUES(15,7563681268680973708,'{"cited":[{"domain":"b.example","rank":1,"chars":15.0,"weighted":15.0,"segments":[0],"leads":1,"domain_segments":1}],"mentions":["acme"],"queries":["q"]}');
INSERT INTO "finding" VALUES(17,7563681268680973708,'{"cited":[{"domain":"a.example","rank":1,"chars":15.0,"weighted":15.0,"segments":[0],"leads":1,"domain_segments":1}],"mentions":["acme"],"queries":["q"]}');
INSERT INTO "finding" VALUES(18,7563681268680973708,'{"cited":[{"domain":"b.example","rank":1,"chars":15.0,"weighted":15.0,"segments":[0],"leads":1,"domain_segments":1}],"mentions":["acme"],"queries":["q"]}');
INSERT INTO "finding" VALUES(19,7563681268680973708,'{"cited":[{"domain":"a.example","rank":1,"chars":15.0,"weighted":15.0,"segments":[0],"leads":1,"domain_segments":1}],"mentions":["acme"],"queries":["q"]}');
INSERT INTO "finding" VALUES(20,7563681268680973708,'{"cited":[{"domain":"b.example","rank":1,"chars":15.0,"weighted":15.0,"segments":[0],"leads":1,"domain_segments":1}],"mentions":["acme"],"queries":["q"]}');
INSERT INTO "finding" VALUES(22,7563681268680973708,'{"cited":[{"domain":"a.example","rank":1,"chars":15.0,"weighted":15.0,"segments":[0],"leads":1,"domain_segments":1}],"mentions":["acme"],"queries":["q"]}');
INSERT INTO "finding" VALUES(23,7563681268680973708,'{"cited":[{"domain":"b.example","rank":1,"chars":15.0,"weighted":15.0,"segments":[0],"leads":1,"domain_segments":1}],"mentions":["acme"],"queries":["q"]}');
INSERT INTO "finding" VALUES(24,7563681268680973708,'{"cited":[{"domain":"a.example","rank":1,"chars":15.0,"weighted":15.0,"segments":[0],"leads":1,"domain_segments":1}],"mentions":["acme"],"queries":["q"]}');
INSERT INTO "finding" VALUES(25,7563681268680973708,'{"cited":[{"domain":"a.example","rank":1,"chars":15.0,"weighted":15.0,"segments":[0],"leads":1,"domain_segments":1}],"mentions":["acme"],"queries":["q"]}');
INSERT INTO "finding" VALUES(26,7563681268680973708,'{"cited":[{"domain":"a.example","rank":1,"chars":15.0,"weighted":15.0,"segments":[0],"leads":1,"domain_segments":1}],"mentions":["acme"],"queries":["q"]}');
INSERT INTO "finding" VALUES(27,7563681268680973708,'{"cited":[{"domain":"a.example","rank":1,"chars":15.0,"weighted":15.0,"segments":[0],"leads":1,"domain_segments":1}],"mentions":["acme"],"queries":["q"]}');
INSERT INTO "finding" VALUES(28,7563681268680973708,'{"cited":[{"domain":"a.example","rank":1,"chars":15.0,"weighted":15.0,"segments":[0],"leads":1,"domain_segments":1}],"mentions":["acme"],"queries":["q"]}');
CREATE TABLE preference (
	name VARCHAR NOT NULL, 
	value VARCHAR NOT NULL, 
	PRIMARY KEY (name)
);
INSERT INTO "preference" VALUES('history_days','730');
INSERT INTO "preference" VALUES('daily_cap','"50"');
CREATE TABLE prompt (
	id BIGINT NOT NULL, 
	text VARCHAR NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "prompt" VALUES(2000498891419149316,'An erased question');
INSERT INTO "prompt" VALUES(1366049927769501907,'どの会計ソフト？');
INSERT INTO "prompt" VALUES(7168519320591273654,'What is this?');
INSERT INTO "prompt" VALUES(961473525348443126,'Compared');
INSERT INTO "prompt" VALUES(7529602888092367773,'From the command line');
INSERT INTO "prompt" VALUES(3076083777385352027,'Best ledger?');
INSERT INTO "prompt" VALUES(8460491706962231405,'Cheapest ledger?');
INSERT INTO "prompt" VALUES(5054294283955354390,'Logged 1');
INSERT INTO "prompt" VALUES(145580029370166232,'Logged 2');
CREATE TABLE prompt_set (
	id INTEGER NOT NULL, 
	name VARCHAR NOT NULL, 
	PRIMARY KEY (id), 
	UNIQUE (name)
);
INSERT INTO "prompt_set" VALUES(1,'Buyers');
CREATE TABLE run (
	id INTEGER NOT NULL, 
	set_id INTEGER NOT NULL, 
	models JSON NOT NULL, 
	repeats INTEGER NOT NULL, 
	concurrency INTEGER NOT NULL, 
	author VARCHAR NOT NULL, 
	state VARCHAR NOT NULL, 
	reason VARCHAR, 
	started_at BIGINT NOT NULL, 
	finished_at BIGINT, 
	spent_nano BIGINT NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "run" VALUES(1,1,'["gemini-3.8-flash", "gemini-3.7-flash"]',2,8,'local','finished',NULL,1799078193369,1799078193604,178850000);
INSERT INTO "run" VALUES(2,1,'["gemini-3.8-flash"]',2,8,'bob@example.com','paused','user',1799078193608,NULL,53700000);
CREATE TABLE scan (
	id BIGINT NOT NULL, 
	terms JSON NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "scan" VALUES(7563681268680973708,'["acme", "borea"]');
CREATE TABLE schedule (
	id INTEGER NOT NULL, 
	set_id INTEGER NOT NULL, 
	models JSON NOT NULL, 
	repeats INTEGER NOT NULL, 
	frequency VARCHAR NOT NULL, 
	day INTEGER NOT NULL, 
	hour INTEGER NOT NULL, 
	minute INTEGER NOT NULL, 
	author VARCHAR NOT NULL, 
	enabled BOOLEAN NOT NULL, 
	next_at BIGINT NOT NULL, 
	last_at BIGINT, 
	last_run_id INTEGER, 
	PRIMARY KEY (id)
);
INSERT INTO "schedule" VALUES(1,1,'["gemini-3.8-flash"]',2,'weekly',0,9,0,'local',1,1799658000000,1799078193676,1);
CREATE TABLE set_item (
	set_id INTEGER NOT NULL, 
	prompt_id BIGINT NOT NULL, 
	position INTEGER, 
	tags JSON NOT NULL, 
	PRIMARY KEY (set_id, prompt_id)
);
INSERT INTO "set_item" VALUES(1,3076083777385352027,0,'[]');
INSERT INTO "set_item" VALUES(1,8460491706962231405,1,'[]');
CREATE TABLE slot (
	id INTEGER NOT NULL, 
	run_id INTEGER NOT NULL, 
	prompt_id BIGINT NOT NULL, 
	model VARCHAR NOT NULL, 
	repeat INTEGER NOT NULL, 
	state VARCHAR NOT NULL, 
	attempts INTEGER NOT NULL, 
	worker VARCHAR, 
	call_id INTEGER, 
	problem VARCHAR, 
	PRIMARY KEY (id), 
	CONSTRAINT uq_slot UNIQUE (run_id, prompt_id, model, repeat)
);
INSERT INTO "slot" VALUES(1,1,3076083777385352027,'gemini-3.8-flash',0,'done',0,'w',12,NULL);
INSERT INTO "slot" VALUES(2,1,3076083777385352027,'gemini-3.7-flash',0,'done',1,'w',14,NULL);
INSERT INTO "slot" VALUES(3,1,8460491706962231405,'gemini-3.8-flash',0,'done',0,'w',15,NULL);
INSERT INTO "slot" VALUES(4,1,8460491706962231405,'gemini-3.7-flash',0,'failed',1,'w',16,'invalid');
INSERT INTO "slot" VALUES(5,1,3076083777385352027,'gemini-3.8-flash',1,'done',0,'w',17,NULL);
INSERT INTO "slot" VALUES(6,1,3076083777385352027,'gemini-3.7-flash',1,'done',0,'w',18,NULL);
INSERT INTO "slot" VALUES(7,1,8460491706962231405,'gemini-3.8-flash',1,'done',0,'w',19,NULL);
INSERT INTO "slot" VALUES(8,1,8460491706962231405,'gemini-3.7-flash',1,'done',0,'w',20,NULL);
INSERT INTO "slot" VALUES(9,2,3076083777385352027,'gemini-3.8-flash',0,'done',1,'w',22,NULL);
INSERT INTO "slot" VALUES(10,2,8460491706962231405,'gemini-3.8-flash',0,'done',0,'w',23,NULL);
INSERT INTO "slot" VALUES(11,2,3076083777385352027,'gemini-3.8-flash',1,'waiting',0,NULL,NULL,NULL);
INSERT INTO "slot" VALUES(12,2,8460491706962231405,'gemini-3.8-flash',1,'waiting',0,NULL,NULL,NULL);
CREATE TABLE spend (
	quarter INTEGER NOT NULL, 
	nano BIGINT NOT NULL, 
	PRIMARY KEY (quarter)
);
INSERT INTO "spend" VALUES(1998975,456560000);
CREATE TABLE throttle (
	connection VARCHAR NOT NULL, 
	next_turn BIGINT NOT NULL, 
	held_until BIGINT NOT NULL, 
	PRIMARY KEY (connection)
);
CREATE TABLE worker (
	id VARCHAR NOT NULL, 
	alive_until BIGINT NOT NULL, 
	serves_schedules BOOLEAN NOT NULL, 
	PRIMARY KEY (id)
);
CREATE INDEX ix_call_at ON call (at);
CREATE INDEX ix_call_batch ON call (batch) WHERE batch IS NOT NULL;
CREATE INDEX ix_call_pending ON call (at) WHERE status = 'pending';
CREATE INDEX ix_call_prompt_id ON call (prompt_id);
CREATE INDEX ix_slot_claimed ON slot (worker) WHERE state = 'claimed';
CREATE INDEX ix_slot_run_state ON slot (run_id, state);
COMMIT;
