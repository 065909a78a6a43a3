import { serve } from "../serve";
import { tlsProvider } from "./provider";

serve(tlsProvider);
