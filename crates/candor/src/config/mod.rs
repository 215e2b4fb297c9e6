//! An agent's TOML file. Every mistake in it is caught here, with its line, before anything is called.

#[cfg(feature = "mcp")]
mod mcp;
mod source;
mod tool;

use std::num::{NonZeroU32, NonZeroU64};
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use candor_core::contract::Claims;
use candor_core::gap::Gap;
use candor_core::limits::Limits;
use serde::Deserialize;
use toml::Spanned;

use self::source::Mistake;
pub(crate) use self::source::Source;
use self::tool::ToolTable;
use crate::agent::Agent;
use crate::environment::Environment;
use crate::error::Error;
use crate::model::Model;
use crate::tool::Tool;
use crate::tool::name::check_tool_name;

const MAX_FILE_BYTES: u64 = 1 << 20;

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Tables {
    name: Spanned<String>,
    #[serde(default)]
    instructions: String,
    model: Option<Spanned<String>>,
    #[serde(default)]
    limits: LimitsTable,
    #[serde(default)]
    guard: GuardTable,
    #[serde(default)]
    tool: Vec<ToolTable>,
    #[cfg(feature = "mcp")]
    #[serde(default)]
    mcp: Vec<mcp::McpTable>,
    #[cfg(not(feature = "mcp"))]
    #[serde(default)]
    mcp: Vec<Spanned<toml::Table>>,
    gateway: Option<Spanned<toml::Table>>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct LimitsTable {
    turns: Option<NonZeroU32>,
    tokens: Option<NonZeroU64>,
    tool_calls: Option<NonZeroU32>,
    time: Option<Span>,
    usd: Option<Spanned<f64>>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct GuardTable {
    #[serde(default)]
    require: Vec<Spanned<String>>,
    #[serde(default)]
    claims: Claims,
}

/// A length of time, such as `"10s"` or `"5m"`.
#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(try_from = "String")]
struct Span(Duration);

impl TryFrom<String> for Span {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        const LONGEST: Duration = Duration::from_secs(7 * 24 * 3600);
        let length =
            humantime::parse_duration(&text).ok().filter(|length| !length.is_zero() && *length <= LONGEST);
        length
            .map(Self)
            .ok_or_else(|| format!("`{text}` is not a time between 1ms and 7d, such as \"10s\" or \"5m\""))
    }
}

/// An agent's file, read and checked but not yet connected to anything.
#[derive(Debug)]
pub struct AgentFile {
    source: Source,
    tables: Tables,
}

/// A file's tools, ready to call.
#[non_exhaustive]
pub struct Toolbox {
    /// Its HTTP tools, then those of its MCP servers.
    pub tools: Vec<Arc<dyn Tool>>,
    /// Servers whose tools could not be listed.
    pub unavailable: Vec<Gap>,
}

impl Agent {
    /// The agent that a TOML file describes, with its MCP servers connected. `AGENT_MODEL` beats the
    /// file's `model`.
    pub async fn from_file(path: impl AsRef<Path>, environment: &Environment) -> Result<Self, Error> {
        AgentFile::read(path.as_ref())?.into_agent(None, environment).await
    }
}

impl AgentFile {
    /// Reads a file of up to 1 MiB.
    pub fn read(path: &Path) -> Result<Self, Error> {
        let unreadable = |reason: &dyn std::fmt::Display| {
            Error::Config(format!("cannot read {}: {reason}", path.display()))
        };
        let file = std::fs::File::open(path).map_err(|error| unreadable(&error))?;
        let text = std::io::read_to_string(std::io::Read::take(file, MAX_FILE_BYTES + 1))
            .map_err(|error| unreadable(&error))?;
        if text.len() as u64 > MAX_FILE_BYTES {
            return Err(unreadable(&"it is larger than 1 MiB"));
        }
        Self::parse(Source { path: path.to_owned(), text })
    }

    /// Reads a file's text. Errors call it `name`.
    pub fn from_text(name: &str, text: &str) -> Result<Self, Error> {
        Self::parse(Source { path: name.into(), text: text.to_owned() })
    }

    pub(crate) fn parse(source: Source) -> Result<Self, Error> {
        // Only the message is used: the parser's own rendering quotes the line, which may hold a credential.
        let tables: Tables = toml::from_str(&source.text).map_err(|error| {
            source.error(Mistake { span: error.span().unwrap_or(0..0), message: error.message().to_owned() })
        })?;
        let name = tables.name.get_ref();
        if name.trim().is_empty() || name.len() > 64 || name.contains(char::is_control) {
            return Err(source.error(Mistake::at(&tables.name, "`name` must be one line of 1 to 64 bytes")));
        }
        if let Some(usd) =
            tables.limits.usd.as_ref().filter(|usd| !(usd.get_ref().is_finite() && *usd.get_ref() > 0.0))
        {
            return Err(source.error(Mistake::at(usd, "`usd` must be a positive amount")));
        }
        #[cfg(not(feature = "mcp"))]
        if let Some(server) = tables.mcp.first() {
            let message = "this program was built without MCP; turn on the feature `mcp` of `candor`";
            return Err(source.error(Mistake::at(server, message)));
        }
        Ok(Self { source, tables })
    }

    /// The agent's name.
    pub fn name(&self) -> &str {
        self.tables.name.get_ref()
    }

    /// The defaults, with what `[limits]` changes.
    pub fn limits(&self) -> Limits {
        let LimitsTable { turns, tokens, tool_calls, time, usd } = &self.tables.limits;
        let mut limits = Limits::default();
        limits.turns = turns.map_or(limits.turns, Into::into);
        limits.tokens = tokens.map_or(limits.tokens, Into::into);
        limits.tool_calls = tool_calls.map_or(limits.tool_calls, Into::into);
        limits.time = time.map_or(limits.time, |time| time.0);
        limits.usd = usd.as_ref().map(|usd| *usd.get_ref());
        limits
    }

    /// The tools that `[guard]` requires.
    pub fn required_tools(&self) -> impl Iterator<Item = &str> {
        self.tables.guard.require.iter().map(|name| name.get_ref().as_str())
    }

    /// What `[guard]` does with an answer that fails the claim check.
    pub fn claims(&self) -> Claims {
        self.tables.guard.claims
    }

    /// The `[gateway]` table, as the caller's own type.
    pub fn gateway<T: serde::de::DeserializeOwned>(&self) -> Result<Option<T>, Error> {
        #[derive(Deserialize)]
        struct OnlyGateway<T> {
            gateway: T,
        }
        let Some(table) = &self.tables.gateway else { return Ok(None) };
        let parsed = toml::from_str::<OnlyGateway<T>>(&self.source.text);
        let mistake = |error: toml::de::Error| Mistake {
            span: error.span().unwrap_or(table.span()),
            message: error.message().to_owned(),
        };
        Ok(Some(parsed.map_err(|error| self.source.error(mistake(error)))?.gateway))
    }

    /// An error that names the file, and the line of these bytes in it.
    pub fn mistake(&self, span: Range<usize>, message: String) -> Error {
        self.source.error(Mistake { span, message })
    }

    /// A value with its `${VARIABLE}`s filled in.
    pub fn expand(&self, text: &Spanned<String>, environment: &Environment) -> Result<String, Error> {
        let expanded = crate::tool::Variables::new(environment).expand(text.get_ref(), false);
        expanded.map_err(|message| self.mistake(text.span(), message))
    }

    /// Expands the variables and readies the tools.
    pub async fn toolbox(&self, environment: &Environment) -> Result<Toolbox, Error> {
        let mut tools: Vec<Arc<dyn Tool>> = Vec::new();
        for table in &self.tables.tool {
            let named = check_tool_name(table.name.get_ref(), &tools)
                .map_err(|message| Mistake::at(&table.name, message));
            tools.push(Arc::new(
                named
                    .and_then(|()| table.build(environment))
                    .map_err(|mistake| self.source.error(mistake))?,
            ));
        }
        let toolbox = Toolbox { tools, unavailable: Vec::new() };
        #[cfg(feature = "mcp")]
        let toolbox = (mcp::connect(&self.tables.mcp, &self.source.path, environment, toolbox).await)
            .map_err(|mistake| self.source.error(mistake))?;
        Ok(toolbox)
    }

    /// The agent, with its MCP servers connected. `model` beats `AGENT_MODEL`, which beats the file.
    pub async fn into_agent(self, model: Option<&str>, environment: &Environment) -> Result<Agent, Error> {
        let model = self.model(model, environment)?;
        let Toolbox { tools, unavailable } = self.toolbox(environment).await?;
        let known: Vec<&str> = tools.iter().map(|tool| tool.spec().name.as_str()).collect();
        // A server that is down may have the tool; the run is then refused for that reason.
        if let Some(unknown) =
            self.tables.guard.require.iter().find(|name| !known.contains(&name.get_ref().as_str()))
            && unavailable.is_empty()
        {
            let message = format!(
                "the required tool `{}` does not exist; there are: {}",
                unknown.get_ref(),
                known.join(", ")
            );
            return Err(self.source.error(Mistake::at(unknown, message)));
        }
        if tools.is_empty() && unavailable.is_empty() {
            let message = "this agent has no tool, so it could never have evidence for an answer";
            return Err(self.source.error(Mistake::at(&self.tables.name, message)));
        }
        let builder = Agent::builder(self.name(), model)
            .instructions(&self.tables.instructions)
            .limits(self.limits())
            .claims(self.claims());
        let builder = self.required_tools().fold(builder, |builder, name| builder.require(name));
        let path =
            std::path::absolute(&self.source.path).map_err(|error| Error::Config(error.to_string()))?;
        builder.described_by(Source { path, ..self.source }, tools, unavailable).build()
    }

    fn model(&self, flag: Option<&str>, environment: &Environment) -> Result<Model, Error> {
        let missing =
            Mistake::at(&self.tables.name, "this agent needs a model: set `model`, AGENT_MODEL or --model");
        let model = match (flag.or(environment.get("AGENT_MODEL")), &self.tables.model) {
            (Some(spec), _) if spec.trim() != "none" => Model::from_spec(spec, environment)?,
            (None, Some(spec)) => Model::from_spec(spec.get_ref(), environment)
                .map_err(|error| self.source.error(Mistake::at(spec, error)))?,
            _ => return Err(self.source.error(missing)),
        };
        if let Some(usd) = &self.tables.limits.usd {
            model.require_price().map_err(|error| self.source.error(Mistake::at(usd, error)))?;
        }
        Ok(model)
    }
}
