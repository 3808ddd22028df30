//! Runs the rules on an example, the way that a host does.

use std::collections::VecDeque;

use dialects::{
    Graph,
    example::{Example, Id},
    rules::{self, Rewrite, Rule},
};

/// Every rule, with each of its examples.
pub fn examples() -> impl Iterator<Item = (&'static Rule, &'static str)> {
    let families = rules::FAMILIES.iter().copied().chain([&rules::SPLITTING]);
    let rules = families.flat_map(|family| family.rules);
    rules.flat_map(|rule| rule.examples.iter().map(move |&text| (rule, text)))
}

pub fn rewrite(g: &mut Example, root: Id) -> Option<Rewrite<Id>> {
    let costs = g.costs();
    rules::rewrite_named(g, root, costs)
}

/// One step on the first result: a rule of the fixed point, or else splitting.
pub fn step(before: &Example) -> Option<(&'static Rule, Example)> {
    let (mut after, root) = (before.clone(), before.results()[0]);
    let (name, replacement) = match rewrite(&mut after, root) {
        Some(rewrite) => (rewrite.rule, rewrite.replacement),
        None => (
            "split_chain",
            rules::split_chain(&mut after, root, before.costs()?)?,
        ),
    };
    after.replace(root, replacement);
    Some((rules::rule_named(name).unwrap().1, after))
}

/// Visits `order`, and after each rewrite the values around it, until no rule fires.
///
/// `apply` gives the root's users their replacement, and returns the values that lost a use.
pub fn settle(
    g: &mut Example,
    order: impl IntoIterator<Item = Id>,
    mut apply: impl FnMut(&mut Example, Id, Rewrite<Id>) -> Vec<Id>,
) {
    let mut pending: VecDeque<Id> = order.into_iter().collect();
    while let Some(root) = pending.pop_front() {
        let first_new = g.nodes().len();
        let Some(rewrite) = g.is_live(root).then(|| rewrite(g, root)).flatten() else {
            assert_eq!(
                g.nodes().len(),
                first_new,
                "a rule built something and then declined"
            );
            continue;
        };
        let users: Vec<_> = g.users(root).flatten().collect();
        let relieved = apply(g, root, rewrite);
        let left_alone = relieved.into_iter().filter(|&value| g.has_one_use(value));
        let their_users: Vec<_> = left_alone
            .flat_map(|value| g.users(value).flatten())
            .collect();
        for value in (first_new..g.nodes().len())
            .chain(users)
            .chain(their_users)
            .rev()
        {
            pending.push_front(value);
        }
    }
}

/// The fixed point of an example, written out.
pub fn settled(text: &str) -> String {
    let mut g = Example::parse(text);
    let order = 0..g.nodes().len();
    settle(&mut g, order, |g, root, rewrite| {
        g.replace(root, rewrite.replacement)
    });
    g.to_string()
}
