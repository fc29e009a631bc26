// A small agent in two major versions of the Vercel AI SDK. Prints what each keeps, by file name.
import { z } from "zod";

const logs = {};
for (const [version, sdk, compatible] of [[5, "ai5", "compat1"], [6, "ai", "@ai-sdk/openai-compatible"]]) {
  const ai = await import(sdk);
  const provider = (await import(compatible)).createOpenAICompatible({ name: "local", baseURL: `${process.argv[1]}/v1` });
  const model = ai.wrapLanguageModel({ model: provider("stand-in"), middleware: ai.simulateStreamingMiddleware() });
  const quote = ai.tool({
    description: "Get a price.",
    inputSchema: z.object({ ticker: z.string() }),
    execute: async ({ ticker }) => ({ ticker, price: 189.5 }),
  });
  const asked = [{ id: "1", role: "user", parts: [{ type: "text", text: "What does AAPL cost?" }] }];
  const messages = await ai.convertToModelMessages(asked);
  const result = ai.streamText({ model, messages, tools: { quote }, stopWhen: ai.stepCountIs(3) });
  const onFinish = (done) => (logs[`vercel-${version}-ui.json`] = JSON.stringify({ messages: done.messages }));
  for await (const _ of result.toUIMessageStream({ originalMessages: asked, onFinish }));
  logs[`vercel-${version}-model.json`] = JSON.stringify([...messages, ...(await result.response).messages]);
}
console.log(JSON.stringify(logs));
