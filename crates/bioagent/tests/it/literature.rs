//! What goes to PubMed, and what is made of its replies.

use bioagent::LiteratureMode;
use candor_testkit::pubmed;
use serde_json::json;

use crate::world::Source::*;
use crate::world::{MODEL_QUERY, PMID, Reply, World, article, ending, gaps, request, run, runtime};

#[tokio::test]
async fn it_searches_only_when_asked_or_there_is_something_to_explain() {
    for (sample, mode, offline, searches) in [
        ("STEADY", LiteratureMode::Auto, false, 0),
        ("STEADY", LiteratureMode::Always, false, 1),
        ("DIP", LiteratureMode::Auto, false, 1),
        ("DIP", LiteratureMode::Never, false, 0),
        ("DIP", LiteratureMode::Always, true, 0),
    ] {
        let world = World::healthy().with_model();
        let result = world
            .analyse_with(sample, |settings| (settings.literature, settings.offline) = (mode, offline))
            .await;
        assert_eq!(ending(&result).0, "complete");
        assert_eq!([Query, Search, Abstracts].map(|source| world.calls(source)), [searches; 3]);
        assert_eq!(result["pubmed_citations"].as_array().unwrap().len(), searches);
    }
}

#[tokio::test]
async fn an_empty_search_is_broadened_twice_by_code_and_is_no_gap() {
    let world = World::new(|asked| (asked.source == Search).then(|| pubmed::hits(&[]))).with_model();
    let result = world.analyse("DIP").await;
    assert_eq!((ending(&result).0, &result["pubmed_citations"]), ("complete", &json!([])));
    assert_eq!(world.terms(), [MODEL_QUERY, "indel calling accuracy", "indel calling"]);
    assert_eq!([Query, Abstracts].map(|source| world.calls(source)), [1, 0]);

    let world = World::new(|asked| (asked.source == Search).then(|| pubmed::hits(&[])));
    let world = world.with("AGENT_MAX_PUBMED_RETRIES", "0");
    world.analyse("DIP").await;
    assert_eq!(world.terms(), ["indel calling accuracy benchmarking"]);
}

#[tokio::test]
async fn no_name_path_or_figure_of_the_lab_reaches_pubmed() {
    for (proposed, sent) in [
        ("DIP indel dip_run002 errors /data/lab/x.csv 0.918 C:\\lab", "indel errors"),
        ("\"Dip\"[Title/Abstract] AND (indel OR insertion OR DIP-sample) NOT cancer", "(indel OR insertion)"),
        (
            "The control sample was checked and it was found that the recall of one run is under its threshold",
            "indel calling accuracy benchmarking",
        ),
        ("DIP DIP_run002", "indel calling accuracy benchmarking"),
    ] {
        let world =
            World::new(move |asked| (asked.source == Query).then(|| asked.say(json!({"query": proposed}))));
        let world = world.with_model();
        assert_eq!(ending(&world.analyse("DIP").await).0, "complete");
        assert_eq!(world.terms(), [sent]);
        assert!(!world.asked(Query)[0].body.contains("DIP"));
    }
}

#[tokio::test]
async fn rules_build_the_query_if_the_model_does_not() {
    let world = World::new(|asked| (asked.source == Query).then(|| asked.say("Try searching for indels.")))
        .with_model();
    assert_eq!(ending(&world.analyse("DIP").await).0, "complete");
    assert_eq!(
        (world.terms(), world.calls(Query)),
        (vec!["indel calling accuracy benchmarking".to_owned()], 1)
    );
}

#[tokio::test]
async fn an_error_inside_a_200_is_an_outage_not_an_empty_search() {
    for (source, body, class) in [
        (Search, r#"{"esearchresult": {"ERROR": "Search Backend failed"}}"#, "permanent"),
        (Search, r#"{"error": "API rate limit exceeded"}"#, "permanent"),
        (Search, r#"{"esearchresult": {"idlist": ["1&db=other"]}}"#, "permanent"),
        (Abstracts, "<eFetchResult><ERROR>Empty id list</ERROR></eFetchResult>", "permanent"),
        (Abstracts, "<PubmedArticleSet/>", "missing"),
    ] {
        let world = World::new(move |asked| (asked.source == source).then(|| Reply::text(200, body)));
        let result = world.analyse("DIP").await;
        assert_eq!(
            (ending(&result).0, gaps(&result)),
            ("partial", vec![format!("search_pubmed {class}")]),
            "{body}"
        );
        assert_eq!((world.calls(Search), world.calls(source)), (1, 1));
    }
}

#[tokio::test]
async fn a_search_that_finds_only_retracted_papers_is_broadened() {
    let retracted = r#"<PublicationTypeList><PublicationType UI="D016441"/></PublicationTypeList>"#;
    let world = World::new(move |asked| match (asked.source, asked.earlier) {
        (Search, 0) => Some(pubmed::hits(&["7"])),
        (Abstracts, 0) => Some(pubmed::articles(&[article("7", "Withdrawn.", retracted)])),
        _ => None,
    });
    let result = world.analyse("DIP").await;
    let url = format!("https://pubmed.ncbi.nlm.nih.gov/{PMID}/");
    assert_eq!(
        result["pubmed_citations"],
        json!([{"pmid": PMID, "url": url, "title": "A synthetic paper", "expression_of_concern": false}])
    );
    assert_eq!(world.calls(Search), 2);
}

#[tokio::test]
async fn a_paper_under_an_expression_of_concern_is_marked_and_the_notice_is_no_paper() {
    let linked = |pmid, kind: &str| {
        let link = format!(r#"<CommentsCorrections RefType="{kind}"><PMID>9</PMID></CommentsCorrections>"#);
        let list = format!("</Article><CommentsCorrectionsList>{link}</CommentsCorrectionsList>");
        article(pmid, "Made up.", "").replace("</Article>", &list)
    };
    let notice = r#"<PublicationTypeList><PublicationType UI="D000075742"/></PublicationTypeList>"#;
    let world = World::new(move |asked| match asked.source {
        Search => Some(pubmed::hits(&["1", "2", "3", "4"])),
        Abstracts => Some(pubmed::articles(&[
            linked("1", "ExpressionOfConcernIn"),
            linked("2", "ExpressionOfConcernFor"),
            article("3", "A notice.", notice),
            linked("4", "CommentIn"),
        ])),
        _ => None,
    });
    let world = world.with_model();
    let result = world.analyse("DIP").await;
    let cited = result["pubmed_citations"].as_array().unwrap().iter();
    let cited: Vec<_> = cited.map(|paper| json!([paper["pmid"], paper["expression_of_concern"]])).collect();
    assert_eq!(cited, [json!(["4", false]), json!(["1", true])]);
    for shown in [result["report"].as_str().unwrap(), &world.asked(Prose)[0].body] {
        assert_eq!(shown.matches("expression of concern").count(), 1, "{shown}");
    }
}

#[tokio::test]
async fn whole_abstracts_reach_the_model_as_plain_text_in_the_order_of_relevance() {
    let marked_up = format!(
        "Of 10<sup>6</sup> <i>de novo</i> calls, P &lt; 0.05 &#177; noise. {}The end.",
        "More. ".repeat(400)
    );
    let world = World::new(move |asked| match asked.source {
        Search => Some(pubmed::hits(&["2", "1", "3"])),
        Abstracts => Some(pubmed::articles(&[
            article("1", &marked_up, ""),
            article("2", "Short.", ""),
            article("9", "Unasked.", ""),
        ])),
        _ => None,
    });
    let world = world.with_model();
    let result = world.analyse("DIP").await;
    let pmids: Vec<_> =
        result["pubmed_citations"].as_array().unwrap().iter().map(|paper| &paper["pmid"]).collect();
    assert_eq!(pmids, ["2", "1"]);
    let prompt = &world.asked(Prose)[0].body;
    assert!(
        prompt.contains("Of 10^6 de novo calls, P < 0.05 ± noise.") && prompt.contains("The end."),
        "{prompt}"
    );
}

#[tokio::test]
async fn ncbi_is_told_who_asks_and_is_not_asked_twice() {
    let world = World::healthy().with("NCBI_EMAIL", "lab@example.org").with("NCBI_API_KEY", "ncbi-key-1234");
    let (runtime, analyst) = (runtime().await, world.analyst(|_| {}));
    let first = run(&runtime, &analyst, request("DIP")).await;
    let second = run(&runtime, &analyst, request("DIP")).await;
    assert_eq!(first.fields["pubmed_citations"], second.fields["pubmed_citations"]);
    assert_eq!([Runs, Search, Abstracts].map(|source| world.calls(source)), [2, 1, 1]);
    let sent =
        ["tool", "email", "api_key", "sort"].map(|name| world.asked(Search)[0].parameter(name).unwrap());
    assert_eq!(sent, ["bioagent", "lab@example.org", "ncbi-key-1234", "relevance"]);
}

#[tokio::test]
async fn requests_keep_to_three_a_second() {
    let world = World::new(|asked| (asked.source == Search).then(|| pubmed::hits(&[])));
    // On the virtual clock, only waiting takes time.
    let waited = world.analyse("DIP").await["duration_seconds"].as_f64().unwrap();
    assert_eq!((world.calls(Search), waited), (3, 0.74));
}
