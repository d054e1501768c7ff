//! Tracks the local variables that shadow uniforms at the parser's current position.

/// A local variable or parameter that may have the name of a uniform.
#[derive(Clone, Copy)]
struct Local<'a> {
    name: &'a str,
    /// The number of open brackets that enclose the local's scope.
    depth: usize,
    /// False if the local is in scope in only some `#if` branches, or may have gone out of scope before an `else`.
    is_certain: bool,
    /// True for a parameter or a loop variable, whose scope ends with the statement instead of the enclosing block.
    ends_with_statement: bool,
}

/// Whether a local variable shadows a name. The variants are ordered from weakest to strongest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Shadowing {
    Never,
    Conditional,
    Always,
}

/// The locals in scope that may shadow uniforms.
#[derive(Clone, Default)]
pub struct ShadowingLocals<'a>(Vec<Local<'a>>);

impl<'a> ShadowingLocals<'a> {
    pub fn names(&self) -> impl ExactSizeIterator<Item = &'a str> {
        self.0.iter().map(|local| local.name)
    }

    pub fn declare_local(&mut self, name: &'a str, depth: usize) {
        self.0.push(Local { name, depth, is_certain: true, ends_with_statement: false });
    }

    pub fn classify_name(&self, name: &str) -> Shadowing {
        let locals = self.0.iter().filter(|local| local.name == name);
        let shadowing = locals.map(|local| if local.is_certain { Shadowing::Always } else { Shadowing::Conditional });
        shadowing.max().unwrap_or(Shadowing::Never)
    }

    /// Handles a `)` or `]` that leaves `depth` brackets open. The locals declared inside it are parameters or loop
    /// variables, so they stay in scope until the statement ends.
    pub fn close_list(&mut self, depth: usize) {
        for local in self.0.iter_mut().filter(|local| local.depth > depth) {
            local.depth = depth;
            local.ends_with_statement = true;
        }
    }

    /// Handles a `;` or `}` that leaves `depth` brackets open.
    ///
    /// If `next_token` is `else`, it may belong to an `if` in a loop's body or to an `if` around the loop, so the loop
    /// variable is kept but becomes uncertain.
    pub fn end_statement(&mut self, depth: usize, next_token: &str) {
        self.0.retain_mut(|local| {
            if local.ends_with_statement && local.depth == depth {
                local.is_certain = false;
                return next_token == "else";
            }
            local.depth <= depth
        });
    }

    /// Merges the locals from the end of another branch of the same `#if`, except those deeper than `max_depth`. A
    /// local stays certain only if both branches declare it.
    pub fn merge_branch(&mut self, other: &Self, max_depth: usize) {
        for local in &mut self.0 {
            local.is_certain &= other.classify_name(local.name) == Shadowing::Always;
        }
        for local in other.0.iter().filter(|local| local.depth <= max_depth) {
            if self.classify_name(local.name) == Shadowing::Never {
                self.0.push(Local { is_certain: false, ..*local });
            }
        }
    }
}
